import type { Holding } from "../limits/fair-share.ts";
import { type AppChange, type AppRecord, sameRecord } from "./app-record.ts";

/** Replaying older changes one by one would only keep a subscriber from the present. */
const MAX_WAIT_MS = 1000;
/** The apps themselves are shared with the mirror and other queues. */
const SNAPSHOT_ENTRY_BYTES = 8;
const CHANGE_BYTES = 150;

/**
 * What one subscriber has yet to see: a snapshot, then changes in order. Past `capacity`, or once they have waited
 * too long, they are merged per app, so a slow subscriber holds few of them and still ends on the truth.
 */
export class ChangeQueue {
  readonly #snapshot: AppRecord[];
  readonly #capacity: number;
  readonly #inOrder: AppChange[] = [];
  readonly #merged = new Map<string, AppChange>();
  readonly #backlog: Holding | undefined;
  #behindSince = 0;
  onPush: (() => void) | undefined;

  constructor(snapshot: AppRecord[], capacity: number, backlog?: Holding) {
    this.#snapshot = snapshot.reverse();
    this.#capacity = capacity;
    this.#backlog = backlog;
    this.#weigh();
  }

  get inSnapshot(): boolean {
    return this.#snapshot.length > 0;
  }

  get isEmpty(): boolean {
    return !this.inSnapshot && this.#inOrder.length === 0 && this.#merged.size === 0;
  }

  push(change: AppChange): void {
    if (this.#inOrder.length === 0) this.#behindSince = performance.now();
    if (this.#merged.size === 0 && this.#inOrder.length < this.#capacity) this.#inOrder.push(change);
    else this.#merge(change);
    this.#weigh();
    this.onPush?.();
  }

  take(): AppChange | undefined {
    const change = this.#next();
    this.#weigh();
    return change;
  }

  #weigh(): void {
    this.#backlog?.resize(this.#snapshot.length * SNAPSHOT_ENTRY_BYTES + this.#merged.size * CHANGE_BYTES);
  }

  #next(): AppChange | undefined {
    const record = this.#snapshot.pop();
    if (record) return { key: record.key, after: record };
    if (this.#inOrder.length > 0) {
      if (performance.now() - this.#behindSince <= MAX_WAIT_MS) return this.#inOrder.shift();
      const waiting = [...this.#inOrder.splice(0), ...this.#merged.values()];
      this.#merged.clear();
      for (const change of waiting) this.#merge(change);
    }
    const merged = this.#merged.values().next().value;
    if (merged) this.#merged.delete(merged.key);
    return merged;
  }

  #merge(change: AppChange): void {
    const { before } = this.#merged.get(change.key) ?? change;
    if (sameRecord(before, change.after)) this.#merged.delete(change.key);
    else this.#merged.set(change.key, { ...change, before });
  }
}
