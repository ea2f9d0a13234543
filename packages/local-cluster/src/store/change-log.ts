import { ClusterError, type Selector, type WatchEvent } from "@flyte-apps/kube";
import { Notifier } from "@flyte-apps/shared";
import type { StoredObject } from "./kinds.ts";
import { matches } from "./selector.ts";

export interface Change {
  version: number;
  previous?: StoredObject;
  current?: StoredObject;
}

const BOOKMARK_MS = 2000;
/** As JSON. Each change keeps a whole object alive, so a count alone would let large ones fill the memory. */
const MAX_BYTES = 16 * 2 ** 20;

/** One collection's latest changes. Watches read them at their own pace, so a slow one holds no memory. */
export class ChangeLog {
  readonly #changes: (Change & { bytes: number })[] = [];
  readonly #appended = new Notifier();
  readonly #limit: number;
  readonly #latestVersion: () => number;
  #forgottenVersion: number;
  #bytes = 0;

  constructor(limit: number, latestVersion: () => number) {
    this.#limit = limit;
    this.#latestVersion = latestVersion;
    this.#forgottenVersion = latestVersion();
  }

  append(change: Change): void {
    const bytes = JSON.stringify(change.previous ?? {}).length;
    this.#changes.push({ ...change, bytes });
    this.#bytes += bytes;
    while (this.#changes.length > this.#limit || this.#bytes > MAX_BYTES) {
      const forgotten = this.#changes.shift();
      this.#forgottenVersion = forgotten?.version ?? 0;
      this.#bytes -= forgotten?.bytes ?? 0;
    }
    this.#appended.notify();
  }

  async *watch(selector: Selector, from: number, signal: AbortSignal): AsyncGenerator<WatchEvent<StoredObject>> {
    let seen = from;
    let bookmarkAt = performance.now() + BOOKMARK_MS;
    while (!signal.aborted) {
      if (seen < this.#forgottenVersion) {
        throw new ClusterError(410, `too old resource version: ${seen} (${this.#forgottenVersion})`);
      }
      const change = this.#changes[this.#changes.findLastIndex(({ version }) => version <= seen) + 1];
      if (performance.now() >= bookmarkAt) {
        bookmarkAt = performance.now() + BOOKMARK_MS;
        if (!change) seen = Math.max(seen, this.#latestVersion());
        yield { type: "BOOKMARK", object: { metadata: { resourceVersion: String(seen) } } };
      } else if (change) {
        seen = change.version;
        const event = eventFor(change, selector);
        if (event) yield structuredClone(event);
      } else {
        await this.#appended.next(signal, bookmarkAt - performance.now());
      }
    }
  }
}

function eventFor({ version, previous, current }: Change, selector: Selector): WatchEvent<StoredObject> | undefined {
  const matched = previous && matches(previous, selector);
  if (current && matches(current, selector)) return { type: matched ? "MODIFIED" : "ADDED", object: current };
  if (!matched) return undefined;
  const metadata = { ...previous.metadata, resourceVersion: String(version) };
  return { type: "DELETED", object: { ...previous, metadata } };
}
