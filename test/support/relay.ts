import { spawn } from "node:child_process";
import { onTestFinished } from "vitest";
import { MAIN, scratchFolder } from "./servers.ts";

/** Runs `flyte-apps relay` until the test ends, and resolves to its URL. */
export function startRelay(serverUrl: string, token: string, variables = {}): Promise<string> {
  const env = { HOME: scratchFolder(), FLYTE_APPS_ENDPOINT: serverUrl, FLYTE_APPS_TOKEN: token, ...variables };
  const child = spawn(process.execPath, [MAIN, "relay", "--port", "0"], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const address = /--endpoint (\S+) --insecure/.exec(output)?.[1];
        if (address) resolve(`http://${address}`);
      });
    }
    child.on("close", () => reject(new Error(output)));
  });
}
