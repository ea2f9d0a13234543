import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "@flyte-apps/server";
import { Backoff, messageOf } from "@flyte-apps/shared";
import { hasStatus } from "./cluster.ts";

const RETRY = { firstMs: 100, maxMs: 2000, jitter: true };
/** Longer delays overflow `setTimeout`. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Runs `work` for each key that was added, never twice at once for one key, and again after a failure. */
export class WorkQueue {
  readonly #work: (key: string) => Promise<void>;
  readonly #logger: Logger;
  readonly #concurrency: number;
  /** The keys to work on, in order of arrival. */
  readonly #dirty = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #backoffs = new Map<string, Backoff>();
  #closed = false;

  constructor(work: (key: string) => Promise<void>, logger: Logger, { concurrency = Infinity } = {}) {
    this.#concurrency = concurrency;
    this.#work = work;
    this.#logger = logger;
  }

  add(key: string): void {
    if (this.#closed) return;
    this.#dirty.add(key);
    this.#startWaiting();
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

  #startWaiting(): void {
    for (const key of this.#dirty) {
      if (this.#closed || this.#running.size >= this.#concurrency) return;
      if (!this.#running.has(key)) this.#running.set(key, this.#run(key));
    }
  }

  async #run(key: string): Promise<void> {
    // Changes come in bursts, and one run can serve all of a burst.
    await nextTurn();
    this.#dirty.delete(key);
    this.#cancelTimer(key);
    try {
      if (!this.#closed) await this.#work(key);
      this.#backoffs.delete(key);
    } catch (error) {
      // These two only mean that the work saw an outdated object.
      if (!hasStatus(error, 404, 409) && !this.#closed)
        this.#logger.warn({ key, error: messageOf(error) }, "cannot reconcile; trying again");
      const backoff = this.#backoffs.get(key) ?? new Backoff(RETRY);
      this.#backoffs.set(key, backoff);
      this.addAfter(key, backoff.next());
    }
    this.#running.delete(key);
    this.#startWaiting();
  }
}
