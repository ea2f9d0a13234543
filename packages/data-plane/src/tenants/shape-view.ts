import { isDeepStrictEqual } from "node:util";
import {
  ALL_NAMESPACES,
  type Cluster,
  hasStatus,
  Informer,
  type KubeObject,
  objectKey,
  type Resource,
  type Resources,
} from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { HOME_LABEL } from "./marks.ts";
import { INNER_RESOURCES, type ShapeObject, type ShapeResource } from "./shape.ts";
import { doorToUploadStore, uploadStoreService } from "./upload-store-door.ts";
import type { EgressRule } from "./walls.ts";

export interface ShapeListener {
  /** Follows the first lists, and each change to what all namespaces are to hold. */
  onAllChanged(): void;
  onChange(namespace: string, resource: ShapeResource, name: string): void;
  onError(resource: Resource, error: unknown): void;
}

/** The cluster's namespaces and our objects in them. It takes six watches, and one more for a store in the cluster. */
export class ShapeView {
  isSynced = false;
  readonly #settings: Settings;
  readonly #listener: ShapeListener;
  readonly #informers = new Map<ShapeResource, Informer<ShapeResource>>();
  readonly #store: Informer<"coreservices"> | undefined;

  constructor(cluster: Cluster, settings: Settings, listener: ShapeListener) {
    this.#settings = settings;
    this.#listener = listener;
    for (const resource of ["namespaces", ...INNER_RESOURCES] as const) {
      const informer = new Informer<ShapeResource>({
        cluster: cluster.in(ALL_NAMESPACES),
        resource,
        // A namespace of the operator's has no label of ours.
        selector: resource === "namespaces" ? {} : { labels: { [HOME_LABEL]: settings.namespace } },
        trim,
        onChange: (current, previous) => {
          const { name = "", namespace = name } = (current ?? previous)?.metadata ?? {};
          if (this.isSynced && !differsOnlyInStatus(current, previous)) listener.onChange(namespace, resource, name);
        },
        onProgress: () => this.#noteProgress(),
        onError: (error) => listener.onError(resource, error),
      });
      this.#informers.set(resource, informer);
    }
    const store = uploadStoreService(settings);
    this.#store =
      store &&
      new Informer({
        cluster: cluster.in(store.namespace),
        resource: "coreservices",
        selector: { fields: { "metadata.name": store.name } },
        onChange: () => this.isSynced && listener.onAllChanged(),
        onProgress: () => this.#noteProgress(),
        onError: (error) => {
          listener.onError("coreservices", error);
          this.#noteProgress();
        },
      });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#informers.values(), this.#store].map((informer) => informer?.run(signal)));
  }

  get<R extends ShapeResource>(resource: R, namespace: string, name: string): Resources[R] | undefined {
    const key = objectKey(resource === "namespaces" ? { name } : { namespace, name });
    return this.#informers.get(resource)?.objects.get(key) as Resources[R] | undefined;
  }

  namespaces(): string[] {
    return Array.from(this.#informers.get("namespaces")?.objects.values() ?? [], ({ metadata }) => metadata.name);
  }

  get uploadStore(): EgressRule[] {
    return doorToUploadStore(this.#settings, this.#store?.objects.values().next().value);
  }

  #noteProgress(): void {
    // Without the right to read the store's Service its door stays shut, and all else is still kept in shape.
    const knowsStore = !this.#store || this.#store.synced || hasStatus(this.#store.lastError, 403);
    if (this.isSynced || !knowsStore || !this.#informers.values().every(({ synced }) => synced)) return;
    this.isSynced = true;
    this.#listener.onAllChanged();
  }
}

/** Drops `managedFields`, which is larger than the rest. */
function trim(object: ShapeObject): ShapeObject {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, labels, annotations } = object.metadata;
  return { ...object, metadata: { name, namespace, uid, resourceVersion, deletionTimestamp, labels, annotations } };
}

/** A quota's status changes with every pod. */
function differsOnlyInStatus(one: KubeObject | undefined, other: KubeObject | undefined): boolean {
  const content = (object: KubeObject) => ({
    ...object,
    status: 0,
    metadata: { ...object.metadata, resourceVersion: 0 },
  });
  return one !== undefined && other !== undefined && isDeepStrictEqual(content(one), content(other));
}
