import { expect, test } from "vitest";
import { LogRing } from "./log-ring.ts";

const linesOf = async (chunks) => (await Array.fromAsync(chunks)).join("").split("\n").slice(0, -1);
const textOf = (line) => line.slice(line.indexOf(" ") + 1);

function ringWith(...chunks) {
  const ring = new LogRing();
  const writer = ring.writer();
  for (const chunk of chunks) writer.write(Buffer.from(chunk));
  return { ring, writer };
}

test("lines are put together across chunks and get strictly increasing times", async () => {
  const euro = Buffer.from("€");
  const { ring, writer } = ringWith("a\n\nb", euro.subarray(0, 1), euro.subarray(1), "\nlast");
  writer.end();
  const lines = await linesOf(ring.read({}));
  expect(lines.map(textOf)).toEqual(["a", "", "b€", "last"]);
  const times = lines.map((line) => /^\S+\.\d{9}Z/.exec(line)[0]);
  expect(times).toEqual([...new Set(times)].sort());
});

test("tailLines and sinceTime narrow the answer", async () => {
  const { ring } = ringWith("a\nb\nc\n");
  expect((await linesOf(ring.read({ tailLines: 2 }))).map(textOf)).toEqual(["b", "c"]);
  expect(await linesOf(ring.read({ tailLines: 0 }))).toEqual([]);
  expect(await linesOf(ring.read({ sinceTime: "2999-01-01T00:00:00Z" }))).toEqual([]);
  const [, , last] = await linesOf(ring.read({}));
  expect(await linesOf(ring.read({ sinceTime: last.split(" ")[0] }))).toContain(last);
});

test("a slow follower skips what was dropped, and ends with the run", async () => {
  const { ring, writer } = ringWith("first\n");
  const follower = ring.read({ follow: true });
  await follower.next();
  for (let i = 0; i < 25_000; i++) writer.write(Buffer.from(`${i}\n`));
  ring.close();
  const rest = (await linesOf(follower)).map(textOf);
  expect([rest.length, rest[0], rest.at(-1)]).toEqual([10_000, "15000", "24999"]);
});

test("an endless line is broken up and bounded", async () => {
  const { ring } = ringWith(...Array(100).fill("x".repeat(100_000)));
  expect((await linesOf(ring.read({}))).map((line) => textOf(line).length)).toEqual(Array(32).fill(65_536));
  expect(ring.lastWords()).toHaveLength(2048);
});
