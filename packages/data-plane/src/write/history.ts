import {
  beside,
  type Cluster,
  type ControllerRevision,
  hasStatus,
  KINDS,
  KNATIVE,
  type KService,
  listAll,
  type StringMap,
} from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { type AppName, appKey, unlessAborted } from "@flyte-apps/shared";
import { LRUCache } from "lru-cache";
import { keptAmong } from "../model/stored/drafts.ts";
import { patched } from "../model/stored/key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";
import { servingOf, stateOf } from "../model/stored/rollout-state.ts";
import { storedRevision, versionOf } from "../model/stored/stored-app.ts";
import { Background } from "./background.ts";
import { RecordProbe } from "./record-probe.ts";

const VERSION_KEYS = [
  FLYTE_KEYS.id,
  FLYTE_KEYS.org,
  FLYTE_KEYS.spec,
  FLYTE_APPS_KEYS.metadata,
  FLYTE_APPS_KEYS.revision,
  FLYTE_APPS_KEYS.change,
  FLYTE_APPS_KEYS.fates,
];

/** Each request in flight takes a connection of its own, and a new one costs more than several requests. */
const DELETES_AT_ONCE = 4;

/** All that the history holds of an app. */
export interface Stock {
  /** The annotations of each kept version, newest first. */
  kept: StringMap[];
  /** The records of versions that are no longer kept. */
  spent: ControllerRevision[];
}

/**
 * An app's versions, one ControllerRevision each, owned by its KService. The KService holds the current
 * version, so a create needs no record, and a crash loses nothing: a change first saves the version that it replaces.
 * Records are found by the app's name, since a KService that is restored from a backup has a new uid.
 */
export class History {
  readonly #cluster: Cluster;
  /** By KService name, the last record that this process has sent, and whether it arrived. */
  readonly #lastSent = new LRUCache<string, { record: string; isSaved: Promise<boolean> }>({ max: 10_000 });
  readonly #background: Background;
  readonly #probe: RecordProbe;

  constructor(cluster: Cluster, logger: Logger) {
    this.#cluster = cluster;
    this.#background = new Background(logger);
    this.#probe = new RecordProbe(cluster);
  }

  /** The annotations of each kept version, newest first. */
  async versions(service: KService, signal: AbortSignal): Promise<StringMap[]> {
    return (await this.stock(service, signal)).kept;
  }

  async stock(service: KService, signal?: AbortSignal): Promise<Stock> {
    const records = await this.#records(service, signal);
    const kept = keptVersions(service, records);
    const numbers = kept.map((annotations) => Number(storedRevision({ annotations })));
    return {
      kept,
      spent: records.filter(({ revision }) => revision < versionOf(service) && !numbers.includes(revision)),
    };
  }

  /** The records that an app left in these namespaces when its KService of this name was lost. */
  async orphans(id: AppName, name: string, namespaces: string[], signal: AbortSignal): Promise<ControllerRevision[]> {
    const orphansIn = async (namespace: string) =>
      (await unlessAborted(this.#probe.mayHaveRecords(namespace, name), signal))
        ? recordsIn(this.#cluster.in(namespace), appKey(id), name, signal)
        : [];
    return (await Promise.all(namespaces.map(orphansIn))).flat();
  }

  /** Gives a KService the versions of the one that its app moves from. */
  async take(to: KService, versions: StringMap[], signal: AbortSignal): Promise<void> {
    await Promise.all(versions.map((annotations) => this.#create(recordOf(to, annotations), signal)));
  }

  /** Takes over those orphans that lie in another namespace, where it would never find them. */
  async adopt(service: KService, orphans: ControllerRevision[], signal: AbortSignal): Promise<void> {
    const bringOver = async (record: ControllerRevision) => {
      await this.#create(recordOf(service, record.data.annotations), signal);
      await beside(this.#cluster, record).delete("controllerrevisions", record.metadata.name, { signal });
    };
    const elsewhere = orphans.filter(({ metadata }) => metadata.namespace !== service.metadata.namespace);
    await Promise.all(elsewhere.map((record) => this.#background.add(service, bringOver(record))));
  }

  /** Makes sure that the KService's current version is saved. That takes no request if this process wrote it. */
  async ensureSaved(service: KService, signal: AbortSignal): Promise<void> {
    if (!(await this.isKnownSaved(service))) await this.#create(recordOf(service), signal);
  }

  async isKnownSaved(service: KService): Promise<boolean> {
    const sent = this.#lastSent.get(service.metadata.name);
    return sent?.record === recordName(service, versionOf(service)) && sent.isSaved;
  }

  /** In the background, saves a version that an update has just written, so that the next need not wait for that. */
  save(service: KService): void {
    const record = recordOf(service);
    const isSaved = this.#background.add(service, this.#create(record));
    this.#lastSent.set(service.metadata.name, { record: record.metadata.name, isSaved });
  }

  /** Kubernetes' garbage collector does this too, in its own time. Later versions are a new app's, and stay. */
  async remove(service: KService): Promise<void> {
    await this.#lastSent.get(service.metadata.name)?.isSaved;
    this.#lastSent.delete(service.metadata.name);
    const dropAll = async () =>
      this.drop((await this.#records(service)).filter(({ revision }) => revision <= versionOf(service)));
    await this.#background.add(service, dropAll());
  }

  async drop(records: ControllerRevision[]): Promise<void> {
    const left = records.values();
    const dropInTurn = async () => {
      for (const record of left)
        await beside(this.#cluster, record).delete("controllerrevisions", record.metadata.name);
    };
    await Promise.all(Array.from({ length: DELETES_AT_ONCE }, dropInTurn));
  }

  close(): Promise<void> {
    return this.#background.settled();
  }

  async #create(record: ControllerRevision, signal?: AbortSignal): Promise<void> {
    await beside(this.#cluster, record)
      .create("controllerrevisions", record, { signal })
      .catch((error) => {
        if (!hasStatus(error, 409)) throw error;
      });
  }

  /** Those that this very KService wrote come last, so they win over others of the same number. */
  async #records(service: KService, signal?: AbortSignal): Promise<ControllerRevision[]> {
    const { name, uid } = service.metadata;
    const records = await recordsIn(beside(this.#cluster, service), keyOf(service), name, signal);
    const isOwn = ({ metadata }: ControllerRevision) => Number(metadata.labels?.[FLYTE_APPS_KEYS.historyOf] === uid);
    return records.sort((a, b) => isOwn(a) - isOwn(b));
  }
}

/** Apps of different projects can have had the same KService name, so each record must name the app. */
async function recordsIn(cluster: Cluster, key: string | undefined, name: string, signal?: AbortSignal) {
  const named = listAll(cluster, "controllerrevisions", { labels: { [KNATIVE.service]: name } }, signal);
  return (await Array.fromAsync(named)).filter((record) => record.data?.annotations?.[FLYTE_KEYS.id] === key);
}

/** Of two records with one number, the later in the list counts. */
function keptVersions(service: KService, records: ControllerRevision[]): StringMap[] {
  const earlier = records.filter(({ revision }) => revision < versionOf(service));
  const distinct = new Map(earlier.map((record) => [record.revision, record]));
  const newestFirst = [...distinct.values()].sort((a, b) => b.revision - a.revision).map(({ data }) => data);
  return keptAmong([service.metadata, ...newestFirst], neededBy(service)).map(({ annotations = {} }) => annotations);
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

function recordOf(service: KService, annotations = service.metadata.annotations): ControllerRevision {
  const { name, namespace, uid = "" } = service.metadata;
  const revision = Number(storedRevision({ annotations }));
  return {
    metadata: {
      name: recordName(service, revision),
      namespace,
      labels: { [FLYTE_APPS_KEYS.historyOf]: uid, [KNATIVE.service]: name },
      ownerReferences: [{ ...KINDS.services, name, uid }],
    },
    revision,
    data: { annotations: versionKeysIn(annotations) },
  };
}

/** Those of a KService's annotations that make up its version. */
export function versionKeysIn(annotations: StringMap | undefined): StringMap {
  return patched({}, Object.fromEntries(VERSION_KEYS.map((key) => [key, annotations?.[key] ?? null])));
}
