import { setImmediate as nextTurn } from "node:timers/promises";
import { hasStatus } from "@flyte-apps/data-plane";
import type { Logger } from "@flyte-apps/shared";

const RETRY_MS = 500;
/** Longer delays overflow `setTimeout`. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Runs `work` for each key that was added, never twice at once for one key, and again after a failure. */
export class WorkQueue {
  readonly #work: (key: string) => Promise<void>;
  readonly #logger: Logger;
  readonly #dirty = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #closed = false;

  constructor(work: (key: string) => Promise<void>, logger: Logger) {
    this.#work = work;
    this.#logger = logger;
  }

  add(key: string): void {
    if (this.#closed) return;
    this.#dirty.add(key);
    if (!this.#running.has(key)) this.#running.set(key, this.#drain(key));
  }

  /** Replaces the key's earlier timer. */
  addAfter(key: string, delayMs: number): void {
    this.#cancelTimer(key);
    if (this.#closed || delayMs > MAX_DELAY_MS) return;
    this.#timers.set(
      key,
      setTimeout(() => this.add(key), Math.max(delayMs, 1)),
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const key of this.#timers.keys()) this.#cancelTimer(key);
    await Promise.all(this.#running.values());
  }

  #cancelTimer(key: string): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
  }

  async #drain(key: string): Promise<void> {
    do {
      await nextTurn();
      if (this.#closed) break;
      this.#dirty.delete(key);
      this.#cancelTimer(key);
      try {
        await this.#work(key);
      } catch (error) {
        // These two only mean that the work saw an outdated object.
        if (!hasStatus(error, 404, 409)) this.#logger.warn({ err: error, key }, "the local cluster will try again");
        this.addAfter(key, RETRY_MS);
      }
    } while (this.#dirty.has(key));
    this.#running.delete(key);
  }
}
