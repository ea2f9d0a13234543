import {
  create,
  type DescMessage,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { type AppRecord, decodeApp, fromEncoded } from "@flyte-apps/server";
import { type AppName, appKey, unlessAborted } from "@flyte-apps/shared";
import { AppSchema, AppService, type GetResponse, GetResponseSchema } from "@flyte-apps/shared/api";
import type { Fleet } from "../clusters/fleet.ts";
import { asLastSeen } from "../clusters/marks.ts";
import type { Member } from "../clusters/member.ts";
import type { RoutedCall, Router } from "../clusters/router.ts";
import type { ControlPlaneContext } from "../config.ts";
import { type BodyFormat, GetCache } from "./get-cache.ts";

const FEED_PATIENCE_MS = 250;

/** Get by id, through the cache if there is one, and the rules that keep the cache from showing the past. */
export class AppReader {
  readonly #fleet: Fleet;
  readonly #router: Router;
  readonly #cache: GetCache | undefined;
  readonly #lookups = { hit: 0, miss: 0 };

  constructor(fleet: Fleet, router: Router, { config, metrics }: ControlPlaneContext) {
    this.#fleet = fleet;
    this.#router = router;
    if (config.apps.cacheTtl === 0) return;
    const cache = new GetCache({
      ttlMs: config.apps.cacheTtl,
      maxBytes: config.apps.cacheMaxMegabytes * 2 ** 20,
      fetch: (id) => this.#fetch(id),
      floor: (key) => (fleet.ownersOf(key)[0]?.member ?? fleet.home).upstream.floor,
      // Only a change in the mirror evicts an answer early. The feed may come from another replica that skips the
      // state in this answer, so it is kept only if the mirror has the same. With one cluster's only feed
      // down, the TTL bounds it.
      mayKeep(key, app) {
        const mirrored = fleet.mirror.records.get(key);
        return (
          (fleet.isAlone && !!fleet.home.feed.problem) ||
          (!!mirrored && Buffer.compare(mirrored.bytes, toBinary(AppSchema, app)) === 0)
        );
      },
    });
    this.#cache = cache;
    fleet.events.on("change", (key) => this.evict(key)).on("resync", (member) => this.#evictAll(member));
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
    return unlessAborted(this.#cache.load(id), signal);
  }

  /**
   * Makes a read that passes the cache by. It may show a change that the feed has yet to report, so that cluster's
   * answers are evicted unless its feed catches up at once.
   */
  async uncached<I extends DescMessage, O extends DescMessage>(
    member: Member,
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    call: RoutedCall,
  ): Promise<MessageShape<O>> {
    const { upstream, feed } = member;
    try {
      return await upstream.call(method, request, call);
    } finally {
      if (this.#cache && (feed.problem || !(await feed.catchUp(FEED_PATIENCE_MS, call.signal)))) this.#evictAll(member);
    }
  }

  evict(key: string): void {
    this.#cache?.invalidate(key);
  }

  #evictAll(member: Member): void {
    if (this.#fleet.isAlone) this.#cache?.clear();
    else for (const key of member.records.keys()) this.evict(key);
  }

  #fetch({ project, domain, name }: AppName, signal?: AbortSignal): Promise<GetResponse> {
    const id = { project, domain, name };
    return this.#router.following(id, signal, () => this.#fetchFromOwner(id, signal));
  }

  async #fetchFromOwner(id: AppName, signal?: AbortSignal): Promise<GetResponse> {
    const fleet = this.#fleet;
    const key = appKey(id);
    const member = await this.#router.ownerOf(id, { signal });
    const marked = member.isCutOff || fleet.disputes.has(key) ? fleet.shown(key) : undefined;
    if (marked) return answerWith(marked);
    member.requireReachable(`nothing is known of ${key}`);
    try {
      return await member.upstream.call(
        AppService.method.get,
        { identifier: { case: "appId", value: id } },
        { signal },
      );
    } catch (error) {
      // The cluster has only just fallen silent. Its record will do, unless an answer has shown something later.
      const isSilent = !fleet.isAlone && ConnectError.from(error).code === Code.Unavailable;
      const record = isSilent && !member.feed.isBehind && member.records.get(key);
      if (!record) throw error;
      return answerWith(asLastSeen(record, member));
    }
  }
}

function answerWith({ bytes }: AppRecord): GetResponse {
  return create(GetResponseSchema, { app: decodeApp(bytes) });
}
