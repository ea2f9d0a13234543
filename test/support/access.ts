import { ConnectError } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { type AppName, Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, vi } from "vitest";
import { nodeApp } from "./apps.ts";
import { CACHE_HITS, scrape } from "./observed.ts";

export const PATIENCE = { timeout: 30_000, interval: 100 };

/** An app that costs no process. */
export function stoppedApp(id: AppName, options = {}) {
  return nodeApp(id, { desiredState: Spec_DesiredState.STOPPED, ...options });
}

/** "ok" or the name of the error code, for a unary call or for a stream up to its first message. */
export async function outcomeOf(call: (options: { signal: AbortSignal }) => unknown): Promise<string> {
  const done = new AbortController();
  try {
    const answer = (await call({ signal: done.signal })) as Partial<AsyncIterable<unknown>>;
    await answer[Symbol.asyncIterator]?.().next();
    return "ok";
  } catch (error) {
    if (!(error instanceof ConnectError)) throw error;
    return codeToString(error.code);
  } finally {
    done.abort();
  }
}

/** Repeats a Get until the cache of the server at `url` answers it. */
export function untilCached(url: string, get: () => Promise<unknown>): Promise<void> {
  return vi.waitFor(async () => {
    const before = (await scrape(url))[CACHE_HITS];
    await get();
    expect((await scrape(url))[CACHE_HITS]).toBeGreaterThan(before);
  }, PATIENCE);
}
