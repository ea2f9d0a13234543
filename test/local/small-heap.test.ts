import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const MIB = 1024 * 1024;
const SCRIPT = `
import ${JSON.stringify(new URL("../../packages/cli/src/small-heap.ts", import.meta.url))};
import { setImmediate as nextTurn } from "node:timers/promises";
import { getHeapSpaceStatistics } from "node:v8";

const young = () => getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space").space_size;
async function work() {
  const held = [];
  for (let turn = 0; turn < 3000; turn++) {
    held[turn % 100] = Array.from({ length: 1000 }, (_, at) => ({ at }));
    await nextTurn();
  }
  return young();
}
const busy = await work();
gc({ type: "major", flavor: "last-resort" });
const quiet = young();
console.log(JSON.stringify([busy, quiet, await work()]));
`;

test("the young generation grows to 16 MB under load and no further, also after V8 has shrunk it", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", "--input-type=module", "-e", SCRIPT]);
  const [busy, quiet, busyAgain] = JSON.parse(stdout).map((bytes) => Math.round(bytes / MIB));
  expect(quiet).toBeLessThan(4);
  for (const size of [busy, busyAgain]) {
    expect(size).toBeGreaterThanOrEqual(12);
    expect(size).toBeLessThanOrEqual(24);
  }
});
