import {
  type Cluster,
  type ControllerRevision,
  hasStatus,
  KINDS,
  KNATIVE,
  type KService,
  listAll,
  type Selector,
  type StringMap,
} from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { type AppName, appKey, messageOf } from "@flyte-apps/shared";
import { LRUCache } from "lru-cache";
import { patched } from "../model/stored/key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS, kserviceName } from "../model/stored/names.ts";
import { servingOf, stateOf } from "../model/stored/rollout-state.ts";
import { versionOf } from "../model/stored/stored-app.ts";

export const VERSIONS_KEPT = 20;
const VERSION_KEYS = [
  FLYTE_KEYS.id,
  FLYTE_KEYS.org,
  FLYTE_KEYS.spec,
  FLYTE_APPS_KEYS.metadata,
  FLYTE_APPS_KEYS.revision,
  FLYTE_APPS_KEYS.change,
  FLYTE_APPS_KEYS.fates,
];

/**
 * An app's versions, one ControllerRevision each, owned by its KService. The KService always holds the current
 * version too, so no caller waits for its record, and a crash loses nothing: a change saves the version it replaces.
 * Records are found by the app's name, since a KService that is restored from a backup has a new uid.
 */
export class History {
  readonly #cluster: Cluster;
  readonly #logger: Logger;
  /** By KService name, the last record that this process has sent, and whether it arrived. */
  readonly #lastSent = new LRUCache<string, { record: string; isSaved: Promise<boolean> }>({ max: 10_000 });
  readonly #background = new Set<Promise<unknown>>();

  constructor(cluster: Cluster, logger: Logger) {
    this.#cluster = cluster;
    this.#logger = logger;
  }

  /** The annotations of each kept version, newest first. */
  async versions(service: KService, signal: AbortSignal): Promise<StringMap[]> {
    const current = versionOf(service);
    const isKept = (revision: number) => revision > current - VERSIONS_KEPT || revision === neededBy(service);
    const isEarlier = ({ revision }: ControllerRevision) => revision < current && isKept(revision);
    const records = (await this.#records(service, signal)).filter(isEarlier);
    const earlier = new Map(records.map((record) => [record.revision, record]));
    const newestFirst = [...earlier.values()].sort((a, b) => b.revision - a.revision);
    return [service.metadata, ...newestFirst.map(({ data }) => data)].map(({ annotations = {} }) => annotations);
  }

  /** The newest version of an app whose KService was lost, or 0. */
  async orphanedRevision(id: AppName, signal: AbortSignal): Promise<bigint> {
    const labels = { [KNATIVE.service]: kserviceName(id) };
    // Every create asks, and nearly always there is none. A lagging answer can still hold a deleted app's records.
    const seen = await this.#cluster.list("controllerrevisions", { labels }, { signal, mayLag: true });
    if (seen.items.length === 0 && !seen.continue) return 0n;
    const records = await this.#find(appKey(id), labels, signal);
    return BigInt(Math.max(0, ...records.map(({ revision }) => revision)));
  }

  /** Makes sure that the KService's current version is saved. That takes no request if this process wrote it. */
  async ensureSaved(service: KService, signal: AbortSignal): Promise<void> {
    const sent = this.#lastSent.get(service.metadata.name);
    if (sent?.record === recordName(service, versionOf(service)) && (await sent.isSaved)) return;
    await this.#create(recordOf(service), signal);
  }

  /** In the background, saves a version that was just written and drops those that it pushes out. */
  save(service: KService): void {
    const record = recordOf(service);
    const isSaved = this.#tidy(service, this.#create(record));
    this.#lastSent.set(service.metadata.name, { record: record.metadata.name, isSaved });
    if (record.revision > VERSIONS_KEPT) void this.#tidy(service, this.#prune(service));
  }

  /** Kubernetes' garbage collector does this too, in its own time. Later versions are a new app's, and stay. */
  async remove(service: KService): Promise<void> {
    await this.#lastSent.get(service.metadata.name)?.isSaved;
    this.#lastSent.delete(service.metadata.name);
    await this.#tidy(service, this.#drop(service, versionOf(service)));
  }

  async close(): Promise<void> {
    await Promise.all(this.#background);
  }

  /** The write that the caller asked for has happened, so a failure here is only logged. */
  #tidy({ metadata }: KService, work: Promise<void>): Promise<boolean> {
    const succeeded = work
      .then(() => true)
      .catch((error) => {
        this.#logger.warn({ kservice: metadata.name, error: messageOf(error) }, "cannot update an app's history");
        return false;
      })
      .finally(() => this.#background.delete(succeeded));
    this.#background.add(succeeded);
    return succeeded;
  }

  /** One record goes by its name. Now and then a list finds those that a crash or a restore has left behind. */
  async #prune(service: KService): Promise<void> {
    const pushedOut = versionOf(service) - VERSIONS_KEPT;
    if (pushedOut % VERSIONS_KEPT === 0) await this.#drop(service, pushedOut, neededBy(service));
    else if (pushedOut !== neededBy(service))
      await this.#cluster.delete("controllerrevisions", recordName(service, pushedOut));
  }

  async #drop(service: KService, upTo: number, except?: number): Promise<void> {
    const old = (await this.#records(service)).filter(({ revision }) => revision <= upTo && revision !== except);
    await Promise.all(old.map(({ metadata }) => this.#cluster.delete("controllerrevisions", metadata.name)));
  }

  async #create(record: ControllerRevision, signal?: AbortSignal): Promise<void> {
    await this.#cluster.create("controllerrevisions", record, { signal }).catch((error) => {
      if (!hasStatus(error, 409)) throw error;
    });
  }

  /** Those that this very KService wrote come last, so they win over others of the same number. */
  async #records(service: KService, signal?: AbortSignal): Promise<ControllerRevision[]> {
    const { name, uid } = service.metadata;
    const records = await this.#find(keyOf(service), { [KNATIVE.service]: name }, signal);
    const isOwn = ({ metadata }: ControllerRevision) => Number(metadata.labels?.[FLYTE_APPS_KEYS.historyOf] === uid);
    return records.sort((a, b) => isOwn(a) - isOwn(b));
  }

  /** Apps of different projects can have had the same KService name, so each record must name the app. */
  async #find(
    key: string | undefined,
    labels: Selector["labels"],
    signal?: AbortSignal,
  ): Promise<ControllerRevision[]> {
    const records: ControllerRevision[] = [];
    for await (const record of listAll(this.#cluster, "controllerrevisions", { labels }, signal))
      if (record.data?.annotations?.[FLYTE_KEYS.id] === key) records.push(record);
    return records;
  }
}

/** The version that a rollout would go back to stays, however many have failed since. */
function neededBy(service: KService): number | undefined {
  return servingOf(stateOf(service))?.version;
}

function keyOf({ metadata }: KService): string | undefined {
  return metadata.annotations?.[FLYTE_KEYS.id];
}

function recordName({ metadata: { name, uid = "" } }: KService, revision: number): string {
  return `${name}-${uid.slice(0, 8)}-v${revision}`;
}

function recordOf(service: KService): ControllerRevision {
  const { name, uid = "", annotations } = service.metadata;
  const revision = versionOf(service);
  const kept = Object.fromEntries(VERSION_KEYS.map((key) => [key, annotations?.[key] ?? null]));
  return {
    metadata: {
      name: recordName(service, revision),
      labels: { [FLYTE_APPS_KEYS.historyOf]: uid, [KNATIVE.service]: name },
      ownerReferences: [{ ...KINDS.services, name, uid }],
    },
    revision,
    data: { annotations: patched({}, kept) },
  };
}
