import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pause } from "@flyte-apps/shared";

export interface ProbeFlags {
  open: string[];
  closed: string[];
  patience: number;
  listen?: string[];
}

/** A name that does not resolve says nothing of a wall, so it counts as neither open nor closed. */
type State = "open" | "closed" | "unresolved";

const CONNECT_TIMEOUT_MS = 3000;
const PAUSE_MS = 500;
/** One lost packet must not pass for a wall. */
const ROUNDS_TO_PASS = 2;

/** Prints a line for each target: its state, its address, and what was expected if that differs. */
export async function probeNetwork({ open, closed, patience, listen }: ProbeFlags): Promise<void> {
  if (listen) {
    for (const port of listen) createServer((socket) => socket.on("error", () => {}).end()).listen(Number(port));
    return;
  }
  const targets = [...open, ...closed];
  const expected = (target: string): State => (open.includes(target) ? "open" : "closed");
  const deadline = performance.now() + patience * 1000;
  for (let passes = 0; ; await pause(PAUSE_MS)) {
    const results = await Promise.all(targets.map(async (target) => ({ target, state: await stateOf(target) })));
    passes = results.every(({ target, state }) => state === expected(target)) ? passes + 1 : 0;
    if (passes < ROUNDS_TO_PASS && (passes > 0 || performance.now() < deadline)) continue;
    for (const { target, state } of results)
      console.log(`${state} ${target}${state === expected(target) ? "" : ` (must be ${expected(target)})`}`);
    process.exitCode = passes > 0 ? 0 : 1;
    return;
  }
}

async function stateOf(target: string): Promise<State> {
  const colon = target.lastIndexOf(":");
  const found = await lookup(target.slice(0, colon).replace(/^\[|\]$/g, "")).catch(() => undefined);
  if (!found) return "unresolved";
  const socket = connect({ host: found.address, port: Number(target.slice(colon + 1)) });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return "open";
  } catch {
    return "closed";
  } finally {
    socket.destroy();
  }
}
