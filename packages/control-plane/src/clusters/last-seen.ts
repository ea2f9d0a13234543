import { promisify } from "node:util";
import { crc32, gunzip, gzip } from "node:zlib";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { type AppRecord, decodeApp, entryOf, recordOf, StringPool } from "@flyte-apps/server";
import { AppSchema } from "@flyte-apps/shared/api";
import { HubStoreService, LastSeenShardSchema } from "@flyte-apps/shared/gen/flyteapps/internal/v1/hub_pb";
import { Transfer_Phase } from "@flyte-apps/shared/gen/flyteapps/internal/v1/transfer_pb";
import type { Upstream } from "../upstream/upstream.ts";
import { asPlaced } from "./marks.ts";
import type { Member } from "./member.ts";

/** Part of the stored form: an app must stay in its shard. */
const SHARDS = 32;
/** etcd takes 1.5 MiB in one object, and base64 adds a third. */
const MAX_SHARD_BYTES = 1_000_000;
const HEARD_AT_EVERY_MS = 30_000;
/** A create can reach its cluster this long after it was placed, and the hubs' clocks differ. */
const PLACEMENT_MARGIN_MS = 180_000;

const store = HubStoreService.method;

/** Tell whether a shard has changed. Replicas come and go too often to store each time, so only `exact` has them. */
interface Sums {
  rough: number;
  exact: number;
}

/** Keeps another cluster's apps in the home cluster, so that a hub which starts while it is cut off still knows them. */
export class LastSeen {
  readonly #home: Upstream;
  readonly #member: Member;
  readonly #storedSums = new Map<number, Sums>();
  #hasChanged = true;
  #storedHeardAt = 0;
  /** The time of the last silence for which all is stored. */
  #finalAt = 0;

  constructor(home: Upstream, member: Member) {
    this.#home = home;
    this.#member = member;
  }

  noteChange(): void {
    this.#hasChanged = true;
  }

  /** What the cluster's records lack while it is cut off: its stored apps, and those that were sent to it since. */
  async recall(signal: AbortSignal): Promise<AppRecord[]> {
    const stored = this.#member.feed.hasSynced ? [] : await this.#read(signal);
    const placed = new Map((await this.#readUnreported(signal)).map((record) => [record.key, record]));
    return [...stored.map((record) => afterPlacement(record, placed.get(record.key))), ...placed.values()];
  }

  async #read(signal: AbortSignal): Promise<AppRecord[]> {
    const { name } = this.#member;
    const pool = new StringPool();
    const records: AppRecord[][] = [];
    for await (const { content } of this.#home.stream(store.readLastSeen, { cluster: name }, signal)) {
      const { entries } = fromBinary(LastSeenShardSchema, await promisify(gunzip)(content));
      records.push(entries.flatMap((entry) => recordOf(entry, name, pool) ?? []));
    }
    return records.flat();
  }

  /** The apps that were sent to the cluster so shortly before it fell silent that its records may lack them. */
  async #readUnreported(signal: AbortSignal): Promise<AppRecord[]> {
    const { name, heardAt } = this.#member;
    const placedSince = timestampFromMs(Math.max(heardAt - PLACEMENT_MARGIN_MS, 0));
    const { placements } = await this.#home.call(store.listPlacements, { cluster: name, placedSince }, { signal });
    return placements.map(asPlaced);
  }

  /** Stores what has changed since the last call, and then the time of which the whole is true. */
  async save(signal: AbortSignal): Promise<void> {
    const { name, feed } = this.#member;
    const { heardAt } = feed;
    // Once the cluster is silent, another hub may hear more than this one. A shard's time keeps theirs from being replaced.
    const isFinal = !!feed.problem;
    if (heardAt === (isFinal ? this.#finalAt : this.#storedHeardAt)) return;
    // What was heard last is shown for as long as the silence lasts.
    if (this.#hasChanged || isFinal) await this.#saveShards(isFinal ? "exact" : "rough", heardAt, signal);
    if (!isFinal && heardAt - this.#storedHeardAt < HEARD_AT_EVERY_MS) return;
    const change = { case: "heardAt", value: timestampFromMs(heardAt) } as const;
    await this.#home.call(store.changeKnownCluster, { name, change }, { signal, repeatable: true });
    this.#storedHeardAt = heardAt;
    if (isFinal) this.#finalAt = heardAt;
  }

  async #saveShards(precision: keyof Sums, heardAt: number, signal: AbortSignal): Promise<void> {
    const { name, records, known } = this.#member;
    this.#hasChanged = false;
    try {
      const shards = Map.groupBy(records.values(), ({ key }) => crc32(key) % SHARDS);
      for (let shard = 0; shard < SHARDS; shard++) {
        const apps = (shards.get(shard) ?? []).filter(({ uid }) => uid !== "");
        const sums = sumsOf(apps);
        // A cluster that no hub has stored anything of has no shard to empty.
        if (sums[precision] === (this.#storedSums.get(shard)?.[precision] ?? (known ? undefined : 0))) continue;
        const request = { cluster: name, shard, heardAt: timestampFromMs(heardAt), content: await pack(apps) };
        await this.#home.call(store.putLastSeen, request, { signal, repeatable: true });
        this.#storedSums.set(shard, sums);
      }
    } catch (error) {
      this.#hasChanged = true;
      throw error;
    }
  }
}

function sumsOf(apps: AppRecord[]): Sums {
  const sums = { rough: 0, exact: 0 };
  for (const { uid, updatedAt, phase, transfer, bytes } of apps) {
    const rough = crc32([uid, updatedAt, phase, transfer?.phase].join());
    sums.rough += rough;
    sums.exact += crc32(bytes, rough);
  }
  return sums;
}

/** A record that was stored in the middle of a move is no app, but its placement can show that the app has come since. */
function afterPlacement(stored: AppRecord, placed: AppRecord | undefined): AppRecord {
  const { phase, since = 0 } = stored.transfer ?? {};
  if (placed && phase === Transfer_Phase.ARRIVING) return { ...stored, transfer: undefined };
  return placed && phase === Transfer_Phase.LEFT && placed.createdAt > since ? placed : stored;
}

/** Where a shard would be too large, the largest apps are kept without their specs. */
async function pack(records: AppRecord[]): Promise<Uint8Array> {
  const entries = records.map(entryOf).sort((a, b) => b.app.length - a.app.length);
  for (let cut = 0; ; cut = Math.max(2 * cut, 1)) {
    for (const entry of entries.slice(0, cut)) {
      const { metadata, status } = decodeApp(entry.app);
      entry.app = toBinary(AppSchema, create(AppSchema, { metadata: { id: metadata?.id }, status }));
    }
    const content = await promisify(gzip)(toBinary(LastSeenShardSchema, create(LastSeenShardSchema, { entries })));
    if (content.length <= MAX_SHARD_BYTES || cut >= entries.length) return content;
  }
}
