import { type AppChange, type AppRecord, sameRecord } from "./app-record.ts";

/**
 * What one subscriber has yet to see: a snapshot, then changes in order. Past `capacity` they are merged per
 * app, so a slow subscriber holds at most one more change than there are apps and still ends on the truth.
 */
export class ChangeQueue {
  readonly #snapshot: AppRecord[];
  readonly #capacity: number;
  readonly #inOrder: AppChange[] = [];
  readonly #merged = new Map<string, AppChange>();
  onPush: (() => void) | undefined;

  constructor(snapshot: AppRecord[], capacity: number) {
    this.#snapshot = snapshot.reverse();
    this.#capacity = capacity;
  }

  get inSnapshot(): boolean {
    return this.#snapshot.length > 0;
  }

  get isEmpty(): boolean {
    return !this.inSnapshot && this.#inOrder.length === 0 && this.#merged.size === 0;
  }

  push(change: AppChange): void {
    if (this.#merged.size === 0 && this.#inOrder.length < this.#capacity) {
      this.#inOrder.push(change);
    } else {
      const { before } = this.#merged.get(change.key) ?? change;
      if (sameRecord(before, change.after)) this.#merged.delete(change.key);
      else this.#merged.set(change.key, { ...change, before });
    }
    this.onPush?.();
  }

  take(): AppChange | undefined {
    const record = this.#snapshot.pop();
    if (record) return { key: record.key, after: record };
    if (this.#inOrder.length > 0) return this.#inOrder.shift();
    const merged = this.#merged.values().next().value;
    if (merged) this.#merged.delete(merged.key);
    return merged;
  }
}
