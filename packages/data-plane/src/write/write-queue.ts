import { hasStatus } from "@flyte-apps/kube";
import { type AppName, appKey, Backoff } from "@flyte-apps/shared";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { kserviceNames } from "../model/stored/names.ts";

const MAX_TRIES = 15;
const RETRY = { firstMs: 5, maxMs: 100, jitter: true };

/** Lines up this process's writes to each app, which leaves only conflicts with others to retry. */
export class WriteQueue {
  /** By app, the end of its line. */
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  run<T>(id: AppName, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const key = appKey(id);
    const result = (this.#lastInLine.get(key) ?? Promise.resolve()).then(() => retrying(id, signal, work));
    const done = result
      .catch(() => {})
      .then(() => {
        if (this.#lastInLine.get(key) === done) this.#lastInLine.delete(key);
      });
    this.#lastInLine.set(key, done);
    return result;
  }
}

async function retrying<T>(id: AppName, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      const isGone = hasStatus(error, 404) && kserviceNames(id).some((name) => error.message.includes(`"${name}"`));
      if (!(isGone || hasStatus(error, 409)) || backoff.failures + 1 === MAX_TRIES) throw explainClusterError(error);
    }
  }
}
