import { setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { hasCode } from "./api.ts";

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 5000;

/**
 * Opens a stream again whenever the server goes away, and ends quietly once the signal aborts. Callers have made
 * another call before, so a wrong endpoint has already failed.
 */
export async function* reconnecting<T>(
  open: (options: { signal: AbortSignal }, isRepeat: boolean) => AsyncIterable<T>,
  signal: AbortSignal,
  tell: (news: string) => void,
): AsyncGenerator<T> {
  for (let failures = 0, isRepeat = false; !signal.aborted; isRepeat = true) {
    // Leaving a stream's loop does not close its connection, which would keep the process alive.
    const done = new AbortController();
    try {
      for await (const message of open({ signal: AbortSignal.any([signal, done.signal]) }, isRepeat)) {
        if (failures > 0) tell("Connected again.");
        failures = 0;
        yield message;
      }
      return;
    } catch (error) {
      if (signal.aborted) return;
      // A cut connection shows as Aborted or Canceled.
      if (!hasCode(error, Code.Unavailable, Code.Aborted, Code.Canceled)) throw error;
      if (failures === 0) tell(`Lost the connection (${error.rawMessage}); trying again.`);
    } finally {
      done.abort();
    }
    await pause(Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** failures++), signal);
  }
}

/** Ends early, without an error, when the signal aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}
