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
import { type AppName, appKey } from "@flyte-apps/shared";
import { patched } from "../model/stored/key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS, kserviceName } from "../model/stored/names.ts";
import { storedRevision } from "../model/stored/stored-app.ts";

export const VERSIONS_KEPT = 20;
const VERSION_KEYS = [
  FLYTE_KEYS.id,
  FLYTE_KEYS.org,
  FLYTE_KEYS.spec,
  FLYTE_APPS_KEYS.metadata,
  FLYTE_APPS_KEYS.revision,
  FLYTE_APPS_KEYS.change,
];

/**
 * An app's versions, one ControllerRevision each, owned by its KService. The KService always holds the current
 * version too, so a crash between the two writes loses nothing: the next change saves it before replacing it.
 * Records are found by the app's name, since a KService that is restored from a backup has a new uid.
 */
export class History {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** The annotations of each kept version, newest first. */
  async versions(service: KService, signal: AbortSignal): Promise<StringMap[]> {
    const current = Number(storedRevision(service.metadata));
    const isEarlier = ({ revision }: ControllerRevision) => revision < current && revision > current - VERSIONS_KEPT;
    const byRevision = (records: ControllerRevision[]) =>
      new Map(records.filter(isEarlier).map((record) => [record.revision, record]));
    let earlier = byRevision(await this.#records(service, signal));
    // Records without the name label can be told from other apps' only by reading them all.
    if (earlier.size < Math.min(current, VERSIONS_KEPT) - 1) {
      const all = await this.#find(keyOf(service), { [FLYTE_APPS_KEYS.historyOf]: true }, signal);
      earlier = byRevision([...all, ...earlier.values()]);
    }
    const newestFirst = [...earlier.values()].sort((a, b) => b.revision - a.revision);
    return [service.metadata, ...newestFirst.map(({ data }) => data)].map(({ annotations = {} }) => annotations);
  }

  /** The newest version of an app whose KService was lost, or 0. */
  async orphanedRevision(id: AppName, signal: AbortSignal): Promise<bigint> {
    const records = await this.#find(appKey(id), { [KNATIVE.service]: kserviceName(id) }, signal);
    return BigInt(Math.max(0, ...records.map(({ revision }) => revision)));
  }

  /** Makes sure that the KService's current version is saved. */
  async ensureSaved(service: KService, signal: AbortSignal): Promise<void> {
    const record = recordOf(service);
    if (!(await this.#cluster.get("controllerrevisions", record.metadata.name, { signal })))
      await this.#create(record, signal);
  }

  /** Saves a version that was just written, and drops those that it pushes out. */
  async save(service: KService): Promise<void> {
    const record = recordOf(service);
    await this.#create(record);
    if (record.revision > VERSIONS_KEPT) await this.#drop(service, record.revision - VERSIONS_KEPT);
  }

  /** Kubernetes' garbage collector does this too, in its own time. Later versions are a new app's, and stay. */
  remove(service: KService): Promise<void> {
    return this.#drop(service, Number(storedRevision(service.metadata)));
  }

  async #drop(service: KService, upTo: number): Promise<void> {
    const old = (await this.#records(service)).filter(({ revision }) => revision <= upTo);
    await Promise.all(old.map(({ metadata }) => this.#cluster.delete("controllerrevisions", metadata.name)));
  }

  async #create(record: ControllerRevision, signal?: AbortSignal): Promise<void> {
    await this.#cluster.create("controllerrevisions", record, { signal }).catch((error) => {
      if (!hasStatus(error, 409)) throw error;
    });
  }

  /** Those that this very KService wrote come last, so they win over others of the same number. */
  async #records(service: KService, signal?: AbortSignal): Promise<ControllerRevision[]> {
    const { name, uid = "" } = service.metadata;
    const [named, own] = await Promise.all([
      this.#find(keyOf(service), { [KNATIVE.service]: name }, signal),
      this.#find(keyOf(service), { [FLYTE_APPS_KEYS.historyOf]: uid }, signal),
    ]);
    return [...named.filter(({ metadata }) => metadata.labels?.[FLYTE_APPS_KEYS.historyOf] !== uid), ...own];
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

function keyOf({ metadata }: KService): string | undefined {
  return metadata.annotations?.[FLYTE_KEYS.id];
}

function recordOf({ metadata }: KService): ControllerRevision {
  const { name, uid = "", annotations } = metadata;
  const revision = Number(storedRevision(metadata));
  const kept = Object.fromEntries(VERSION_KEYS.map((key) => [key, annotations?.[key] ?? null]));
  return {
    metadata: {
      name: `${name}-${uid.slice(0, 8)}-v${revision}`,
      labels: { [FLYTE_APPS_KEYS.historyOf]: uid, [KNATIVE.service]: name },
      ownerReferences: [{ ...KINDS.services, name, uid }],
    },
    revision,
    data: { annotations: patched({}, kept) },
  };
}
