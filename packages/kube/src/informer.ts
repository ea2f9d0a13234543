import { Backoff } from "@flyte-apps/shared";
import { type Cluster, hasStatus, type Resource, type Resources, type Selector } from "./cluster.ts";
import { objectKey } from "./objects.ts";

export interface InformerOptions<R extends Resource> {
  cluster: Cluster;
  resource: R;
  selector: Selector;
  /** Cuts an object down before it is kept. Must keep the namespace, name, uid and resource version. */
  trim?: (object: Resources[R]) => Resources[R];
  /** An object that was deleted and created again comes as one change, with two different uids. */
  onChange: (current: Resources[R] | undefined, previous: Resources[R] | undefined) => void;
  /** Follows each event, bookmark or whole list, once `objects` is consistent again. */
  onProgress?: () => void;
  onError: (error: unknown) => void;
}

const RETRY = { firstMs: 100, maxMs: 2000, jitter: true };

/** Mirrors a collection by list and watch, and outlives every failure of either. */
export class Informer<R extends Resource> {
  /** By `objectKey`. */
  readonly objects = new Map<string, Resources[R]>();
  synced = false;
  /** The point in the cluster's history that `objects` shows. */
  version = 0n;
  /** The highest version that any object or event has carried. */
  newest = 0n;
  /** When the cluster last proved to be there, by `performance.now()`. */
  lastContact = 0;
  lastError: unknown;
  readonly #options: InformerOptions<R>;
  #watch = new AbortController();

  constructor(options: InformerOptions<R>) {
    this.#options = options;
  }

  /** Resolves once `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#watch.abort(), { once: true });
    let mustList = true;
    const backoff = new Backoff(RETRY);
    while (!signal.aborted) {
      const started = performance.now();
      this.#watch = new AbortController();
      try {
        if (mustList) await this.#list(signal);
        mustList = false;
        await this.#follow(this.#watch.signal);
      } catch (error) {
        if (hasStatus(error, 410)) mustList = true;
        else if (!this.#watch.signal.aborted) {
          this.lastError = error;
          this.#options.onError(error);
        }
      }
      if (this.lastContact > started) backoff.reset();
      // A try that took long has been its own pause.
      if (performance.now() - started <= RETRY.maxMs) await backoff.wait(signal);
    }
  }

  /** Opens the watch anew, for a caller who knows of a change that has not arrived. */
  reconnect(): void {
    this.#watch.abort();
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { cluster, resource, selector } = this.#options;
    const listed = new Map<string, Resources[R]>();
    let page: Awaited<ReturnType<typeof cluster.list<R>>> | undefined;
    do {
      page = await cluster.list(resource, selector, { signal, continue: page?.continue });
      for (const object of page.items) {
        const key = objectKey(object.metadata);
        const known = this.objects.get(key);
        const unchanged = known && known.metadata.resourceVersion === object.metadata.resourceVersion;
        listed.set(key, unchanged ? known : this.#trim(object));
      }
    } while (page.continue);
    for (const key of this.objects.keys()) if (!listed.has(key)) this.#put(key, undefined);
    for (const [key, object] of listed) this.#put(key, object);
    this.synced = true;
    this.#advance(page.resourceVersion);
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const { cluster, resource, selector } = this.#options;
    for await (const event of cluster.watch(resource, selector, String(this.version), signal)) {
      if (event.type !== "BOOKMARK") {
        const { metadata } = event.object;
        this.#see(metadata.resourceVersion);
        this.#put(objectKey(metadata), event.type === "DELETED" ? undefined : this.#trim(event.object));
      }
      this.#advance(event.object.metadata.resourceVersion);
    }
    if (!signal.aborted) this.lastContact = performance.now();
  }

  #trim(object: Resources[R]): Resources[R] {
    return this.#options.trim?.(object) ?? object;
  }

  #put(key: string, object: Resources[R] | undefined): void {
    const previous = this.objects.get(key);
    if (previous === object) return;
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
    this.#see(object?.metadata.resourceVersion);
    this.#options.onChange(object, previous);
  }

  #see(resourceVersion = "0"): void {
    const version = BigInt(resourceVersion);
    if (version > this.newest) this.newest = version;
  }

  #advance(resourceVersion = "0"): void {
    const version = BigInt(resourceVersion);
    if (version > this.version) this.version = version;
    this.lastContact = performance.now();
    this.lastError = undefined;
    this.#options.onProgress?.();
  }
}
