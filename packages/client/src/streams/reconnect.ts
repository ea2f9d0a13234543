import { ConnectError } from "@connectrpc/connect";
import { Backoff, unavailable } from "@flyte-apps/shared";
import { isRefusal } from "../api.ts";
import { TokenRenewedError } from "../login/bearer.ts";

const RETRY = { firstMs: 250, maxMs: 5000, jitter: true };

/** The stream broke, or could not be opened. Another try follows. */
export interface Disconnected {
  type: "disconnected";
  error: ConnectError;
}

/**
 * Opens a stream again whenever it breaks, and says so each time. Ends when the stream ends or the signal aborts, and
 * throws only the server's refusals.
 */
export async function* reconnecting<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  signal: AbortSignal,
): AsyncGenerator<T | Disconnected> {
  const backoff = new Backoff(RETRY);
  while (!signal.aborted) {
    try {
      for await (const message of hangingUp(open, signal)) {
        if (signal.aborted) return;
        backoff.reset();
        yield message;
      }
      return;
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof TokenRenewedError) continue;
      if (!(error instanceof ConnectError) || isRefusal(error)) throw error;
      yield { type: "disconnected", error };
    }
    await backoff.wait(signal);
  }
}

/**
 * Reads a stream, and closes its connection afterwards, which leaving its loop alone does not. With `silenceMs`, it
 * throws Unavailable once it has waited that long for a message.
 */
export async function* hangingUp<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  signal: AbortSignal | undefined,
  silenceMs?: number,
): AsyncGenerator<T> {
  const connection = new AbortController();
  const giveUp = () => connection.abort(unavailable("the server has gone silent"));
  const startTimer = () => (silenceMs ? setTimeout(giveUp, silenceMs) : undefined);
  let timer = startTimer();
  try {
    for await (const message of open(AbortSignal.any([connection.signal, signal ?? []].flat()))) {
      // The time that a slow reader takes is not the server's silence.
      clearTimeout(timer);
      yield message;
      timer = startTimer();
    }
  } catch (error) {
    throw connection.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    connection.abort();
  }
}
