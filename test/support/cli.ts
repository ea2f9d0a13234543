import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { MAIN } from "./servers.ts";

/** Starts a client command. `input` may be a promise. `result` fills as it runs, and `done` resolves to it at the end. */
export function startCli(endpoint: string, args: string[], { input = "", env = {} } = {}) {
  const own = Object.entries(process.env).filter(([name]) => !/^(FLYTE_|FORCE_COLOR$)/.test(name));
  const child = spawn(process.execPath, [MAIN, ...args], {
    env: { ...Object.fromEntries(own), FLYTE_APPS_ENDPOINT: endpoint, ...env },
  });
  onTestFinished(() => void child.kill());
  void Promise.resolve(input).then((text) => child.stdin.end(text));
  const result = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      result[name] += text;
    });
  }
  return { child, result, done: once(child, "close").then(([code]) => ({ ...result, code })) };
}
