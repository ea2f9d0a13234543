import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Reaper } from "@flyte-apps/local-cluster";

const START_TIMEOUT_MS = 120_000;

export interface Daemon {
  kill(): Promise<void>;
}

/** Runs a server that dies with this process. Resolves once it is ready, or fails with its last output. */
export async function startDaemon(
  reaper: Reaper,
  file: string,
  flags: Record<string, string | number | true>,
  isReady: () => Promise<boolean>,
  subcommand: string[] = [],
): Promise<Daemon> {
  const args = Object.entries(flags).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
  const child = spawn(file, [...subcommand, ...args], { detached: true, env: {}, stdio: ["ignore", "ignore", "pipe"] });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];
  reaper.adopt(pid);
  let output = "";
  let running = true;
  child.stderr.on("data", (chunk) => {
    output = (output + chunk).slice(-4000);
  });
  const closed = once(child, "close").then(() => {
    running = false;
    reaper.release(pid, reaper.newMark());
  });
  const kill = () => {
    child.kill("SIGKILL");
    return closed;
  };
  const patience = AbortSignal.timeout(START_TIMEOUT_MS);
  let refusal: unknown;
  const noteRefusal = (error) => {
    refusal = error;
  };
  while (!(await isReady().catch(noteRefusal))) {
    if (!running || patience.aborted) {
      await kill();
      throw new Error(`${file} did not become ready:\n${output}`, { cause: refusal });
    }
    await sleep(100);
  }
  return { kill };
}
