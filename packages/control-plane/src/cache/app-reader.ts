import { toBinary } from "@bufbuild/protobuf";
import { fromEncoded } from "@flyte-apps/server";
import { type AppName, appKey } from "@flyte-apps/shared";
import { AppSchema, AppService, type GetResponse, GetResponseSchema } from "@flyte-apps/shared/api";
import type { ControlPlaneContext } from "../config.ts";
import type { Feed, FeedListener } from "../upstream/feed.ts";
import type { Upstream } from "../upstream/upstream.ts";
import { type BodyFormat, GetCache } from "./get-cache.ts";

const FEED_PATIENCE_MS = 250;

/** Get by id, through the cache if there is one, and the rules that keep the cache from showing the past. */
export class AppReader implements FeedListener {
  readonly #upstream: Upstream;
  readonly #feed: Feed;
  readonly #cache: GetCache | undefined;
  readonly #lookups = { hit: 0, miss: 0 };

  constructor(upstream: Upstream, feed: Feed, { config, metrics }: ControlPlaneContext) {
    this.#upstream = upstream;
    this.#feed = feed;
    if (config.apps.cacheTtl === 0) return;
    const cache = new GetCache({
      ttlMs: config.apps.cacheTtl,
      maxBytes: config.apps.cacheMaxMegabytes * 2 ** 20,
      fetch: (id) => this.#fetch(id),
      floor: () => upstream.floor,
      // Only a change in the mirror evicts an answer early. The feed may come from another replica that skips the
      // state in this answer, so it is kept only if the mirror has the same. With the feed down, the TTL bounds it.
      mayKeep(key, app) {
        const mirrored = feed.mirror.records.get(key);
        return !!feed.problem || (!!mirrored && Buffer.compare(mirrored.bytes, toBinary(AppSchema, app)) === 0);
      },
    });
    this.#cache = cache;
    metrics.gauge("cache_entries", "Get answers held", [], (gauge) => gauge.set(cache.size));
    metrics.tally("cache_lookups_total", "Gets by id", "result", this.#lookups);
  }

  /** The cached answer, if there is one. It counts as a hit, so the caller must send it. */
  peekBody(key: string, format: BodyFormat): Uint8Array | undefined {
    const body = this.#cache?.peekBody(key, format);
    if (body) this.#lookups.hit++;
    return body;
  }

  /** With `json` false, the answer is only good for sending in binary. */
  async get(id: AppName, signal: AbortSignal, json = true): Promise<GetResponse> {
    if (!this.#cache) return this.#fetch(id, signal);
    const hit = this.#cache.peek(appKey(id));
    this.#lookups[hit ? "hit" : "miss"]++;
    if (hit) return fromEncoded(GetResponseSchema, hit.binary, json);
    signal.throwIfAborted();
    // The call is shared, so one caller's deadline ends only that caller's wait.
    const { promise, resolve, reject } = Promise.withResolvers<GetResponse>();
    signal.addEventListener("abort", () => reject(signal.reason));
    this.#cache.load(id).then(resolve, reject);
    return promise;
  }

  /**
   * Awaits a read that passes the cache by. That read may show a change that the feed has yet to report, so the cache is
   * emptied unless the feed catches up at once.
   */
  async uncached<T>(read: Promise<T>, signal: AbortSignal): Promise<T> {
    try {
      return await read;
    } finally {
      if (this.#cache && (this.#feed.problem || !(await this.#feed.catchUp(FEED_PATIENCE_MS, signal))))
        this.#cache.clear();
    }
  }

  onChange(key: string): void {
    this.#cache?.invalidate(key);
  }

  onResync(): void {
    this.#cache?.clear();
  }

  #fetch({ project, domain, name }: AppName, signal?: AbortSignal): Promise<GetResponse> {
    return this.#upstream.call(
      AppService.method.get,
      { identifier: { case: "appId", value: { project, domain, name } } },
      { signal },
    );
  }
}
