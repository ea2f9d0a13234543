import { expect, test } from "vitest";
import { ChangeLog } from "./change-log.ts";

test("changes to large objects are forgotten by their size, long before their count", async () => {
  const log = new ChangeLog(2000, () => 0);
  const object = { metadata: { name: "large", annotations: { spec: "x".repeat(2 ** 20) } } };
  for (let version = 1; version <= 20; version++) log.append({ version, previous: object, current: object });
  const firstAfter = (version) => log.watch({}, version, new AbortController().signal).next();
  await expect(firstAfter(1)).rejects.toMatchObject({ status: 410 });
  expect((await firstAfter(10)).value.type).toBe("MODIFIED");
});
