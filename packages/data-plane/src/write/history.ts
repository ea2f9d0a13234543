import type { ControllerRevision, KService, StringMap } from "@flyte-apps/kube";
import { type Cluster, hasStatus } from "@flyte-apps/kube";
import { patched } from "../model/decide/manifests.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";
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
 */
export class History {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** The annotations of each kept version, newest first. */
  async versions(service: KService, signal: AbortSignal): Promise<StringMap[]> {
    const current = Number(storedRevision(service.metadata));
    const earlier = (await this.#records(service, signal)).filter(({ revision }) => revision < current);
    earlier.sort((a, b) => b.revision - a.revision);
    return [service.metadata, ...earlier.map(({ data }) => data)]
      .slice(0, VERSIONS_KEPT)
      .map(({ annotations = {} }) => annotations);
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

  /** Kubernetes' garbage collector does this too, in its own time. */
  remove(service: KService): Promise<void> {
    return this.#drop(service, Number.POSITIVE_INFINITY);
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

  async #records({ metadata }: KService, signal?: AbortSignal): Promise<ControllerRevision[]> {
    const selector = { labels: { [FLYTE_APPS_KEYS.historyOf]: metadata.uid ?? "" } };
    return (await this.#cluster.list("controllerrevisions", selector, { signal })).items;
  }
}

function recordOf({ metadata }: KService): ControllerRevision {
  const { name, uid = "", annotations } = metadata;
  const revision = Number(storedRevision(metadata));
  const kept = Object.fromEntries(VERSION_KEYS.map((key) => [key, annotations?.[key] ?? null]));
  return {
    metadata: {
      name: `${name}-${uid.slice(0, 8)}-v${revision}`,
      labels: { [FLYTE_APPS_KEYS.historyOf]: uid },
      ownerReferences: [{ apiVersion: "serving.knative.dev/v1", kind: "Service", name, uid }],
    },
    revision,
    data: { annotations: patched({}, kept) },
  };
}
