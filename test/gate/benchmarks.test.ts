import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

// They build on the Caddyfile's own snippets, so a change to it can break them. Their figures are not judged here.
test("the gateway's benchmarks run on the chart's Caddyfile", async () => {
  const args = ["test/bench/run.ts", "gate", "requestReports", "--rounds", "1", "--seconds", "0.2"];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout).toMatch(/^\| Through the gate with a session.* \| \d/m);
  expect(stdout).toMatch(/^\| Through a gateway that reports every request.* \| \d/m);
});
