import { freePort } from "@flyte-apps/local-cluster";
import { afterAll, beforeAll, expect, test } from "vitest";
import { expectClosed } from "../isolation/network.ts";
import { isolationSuite } from "../isolation/suite.ts";
import { type Launched, launchDev } from "../support/servers.ts";

let dev: Launched;
beforeAll(async () => {
  dev = await launchDev();
});
afterAll(() => dev.stop());

const scene = isolationSuite(() => ({ url: dev.url }), ["calls", "secrets"]);

test("the suite notices an open road, such as those between the processes of dev", async () => {
  const { victim, intruders } = scene();
  await expect(expectClosed(intruders[0], `127.0.0.1:${victim.env.PORT}`)).rejects.toThrow("and got 200");
  await expectClosed(intruders[0], `127.0.0.1:${await freePort()}`);
});
