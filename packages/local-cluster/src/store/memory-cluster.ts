import { randomUUID } from "node:crypto";
import {
  ALL_NAMESPACES,
  type Cluster,
  ClusterError,
  type DeleteOptions,
  KINDS,
  type KService,
  type LogOptions,
  type ObjectMeta,
  objectKey,
  type Page,
  type Pod,
  type Resource,
  type Resources,
  type Selector,
  type WatchEvent,
  type WriteOptions,
} from "@flyte-apps/kube";
import { copyJson, mergePatch, sameJson } from "../json.ts";
import { timestamp } from "../timestamp.ts";
import { describeObject, type StoredObject } from "./kinds.ts";
import { checkMetadata } from "./metadata-rules.ts";
import { newNamespace, withNamespaceDefaults } from "./namespaces.ts";
import { ObjectStore, type Storage } from "./object-store.ts";
import { quotaProblem } from "./pod-quota.ts";
import { matches } from "./selector.ts";

/** Returns the KService to store, or throws a `ClusterError`. */
export type Admit = (service: KService, previous?: KService, options?: { dryRun?: boolean }) => KService;

export type ReadLogs = (namespace: string, pod: string, options: LogOptions) => AsyncIterable<string>;

export interface MemoryClusterOptions {
  /** The starting namespace, which always exists. */
  namespace: string;
  /** Sees every write of a KService. */
  admit?: Admit;
  /** Without it no container has ever started. */
  readLogs?: ReadLogs;
  storage?: Storage;
  /** Changes kept per collection. A watch from before them fails with 410. */
  historyLimit?: number;
}

/** Kubernetes' API semantics over objects in memory. Nothing here acts on them. */
export class MemoryCluster implements Cluster {
  readonly namespace: string;
  readonly #options: MemoryClusterOptions;
  readonly #store: ObjectStore;

  /** Only `in` passes a `view`. */
  constructor(options: MemoryClusterOptions, view?: { store: ObjectStore; namespace: string }) {
    this.namespace = view?.namespace ?? options.namespace;
    this.#options = options;
    this.#store = view?.store ?? new ObjectStore(options.historyLimit ?? 2000, options.storage);
    if (!this.#find("namespaces", options.namespace)) {
      this.#store.put("namespaces", newNamespace(options.namespace), { save: false });
    }
  }

  in(namespace: string): MemoryCluster {
    return namespace === this.namespace ? this : new MemoryCluster(this.#options, { store: this.#store, namespace });
  }

  async list<R extends Resource>(resource: R, selector: Selector): Promise<Page<Resources[R]>> {
    const items = this.#store.collections[resource].objects
      .in(this.#scopeOf(resource))
      .filter((object) => matches(object, selector))
      .sort((a, b) => (objectKey(a.metadata) < objectKey(b.metadata) ? -1 : 1));
    return { items: items.map(copyForCaller<R>), resourceVersion: String(this.#store.version) };
  }

  watch<R extends Resource>(resource: R, selector: Selector, resourceVersion: string, signal: AbortSignal) {
    const scope = this.#scopeOf(resource);
    const fields = scope === ALL_NAMESPACES ? selector.fields : { ...selector.fields, "metadata.namespace": scope };
    const { changes } = this.#store.collections[resource];
    const events = changes.watch({ ...selector, fields }, Number(resourceVersion), signal);
    return events as AsyncIterable<WatchEvent<Resources[R]>>;
  }

  async get<R extends Resource>(resource: R, name: string): Promise<Resources[R] | undefined> {
    const object = this.#find(resource, name);
    return object && copyForCaller<R>(object);
  }

  async create<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions): Promise<Resources[R]> {
    const { name, labels, annotations, ownerReferences } = object.metadata;
    const namespace = this.#namespaceFor(resource, object.metadata);
    if (namespace !== undefined) this.#require("namespaces", namespace);
    const identity = { name, namespace, uid: randomUUID(), creationTimestamp: timestamp() };
    const metadata = { ...identity, generation: 1, labels, annotations, ownerReferences };
    const created = this.#admit(
      resource,
      { ...(object as StoredObject), metadata, status: undefined },
      undefined,
      options,
    );
    if (this.#find(resource, name)) throw new ClusterError(409, `${describeObject(resource, name)} already exists`);
    if (resource === "pods") this.#requireQuota(created as Pod);
    if (options?.dryRun) return copyForCaller<R>(created);
    const stored = this.#store.put(resource, created);
    if (this.#store.isOrphan(stored)) this.#store.delete(resource, stored);
    return copyForCaller<R>(stored);
  }

  async update<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions): Promise<Resources[R]> {
    return copyForCaller<R>(this.#replace(resource, object.metadata.name, object as StoredObject, options));
  }

  async patch<R extends Resource>(
    resource: R,
    name: string,
    patch: object,
    options?: WriteOptions,
  ): Promise<Resources[R]> {
    const patched = mergePatch(this.#require(resource, name), copyJson(patch)) as StoredObject;
    return copyForCaller<R>(this.#replace(resource, name, patched, options));
  }

  async updateStatus<R extends Resource>(resource: R, object: Resources[R]): Promise<Resources[R]> {
    const previous = this.#require(resource, object.metadata.name, object.metadata);
    const status = copyJson((object as StoredObject).status);
    if (sameJson(status, previous.status)) return copyForCaller<R>(previous);
    return copyForCaller<R>(this.#store.put(resource, { ...previous, status }, { save: false }));
  }

  async delete(resource: Resource, name: string, options: DeleteOptions = {}): Promise<void> {
    if (!this.#find(resource, name)) return;
    if (resource === "namespaces" && name === this.#options.namespace) {
      throw new ClusterError(403, `${describeObject(resource, name)} is forbidden: this namespace may not be deleted`);
    }
    const { uid, resourceVersion, gracePeriodSeconds } = options;
    this.#store.delete(resource, this.#require(resource, name, { uid, resourceVersion }), gracePeriodSeconds);
  }

  async *logs(pod: string, options: LogOptions): AsyncIterable<string> {
    this.#require("pods", pod);
    if (!this.#options.readLogs) {
      throw new ClusterError(
        400,
        `container "${options.container}" in pod "${pod}" is waiting to start: ContainerCreating`,
      );
    }
    yield* this.#options.readLogs(this.namespace, pod, options);
  }

  #requireQuota(pod: Pod): void {
    const all = <R extends Resource>(resource: R) =>
      this.#store.collections[resource].objects.in(this.namespace) as Resources[R][];
    const quotas = all("resourcequotas");
    const problem =
      quotas.length > 0 && quotaProblem(pod, { quotas, limitRanges: all("limitranges"), pods: all("pods") });
    if (problem) throw new ClusterError(403, `${describeObject("pods", pod.metadata.name)} is forbidden: ${problem}`);
  }

  #find(resource: Resource, name: string): StoredObject | undefined {
    return this.#store.collections[resource].objects.get({ namespace: this.#namespaceFor(resource), name });
  }

  /** The namespace that a list or a watch is held to. */
  #scopeOf(resource: Resource): string {
    return resource === "namespaces" ? ALL_NAMESPACES : this.namespace;
  }

  /** The namespace of the one object that a call is about. An object that is sent along must not name another. */
  #namespaceFor(resource: Resource, sent: { namespace?: string } = {}): string | undefined {
    if (resource === "namespaces") return undefined;
    if (this.namespace === ALL_NAMESPACES)
      throw new ClusterError(404, "the server could not find the requested resource");
    if (sent.namespace && sent.namespace !== this.namespace) {
      throw new ClusterError(
        400,
        "the namespace of the provided object does not match the namespace sent on the request",
      );
    }
    return this.namespace;
  }

  #require(resource: Resource, name: string, expected: Partial<ObjectMeta> = {}): StoredObject {
    const namespace = this.#namespaceFor(resource, expected);
    const object = this.#store.collections[resource].objects.get({ namespace, name });
    if (!object) throw new ClusterError(404, `${describeObject(resource, name)} not found`);
    const conflict = (why: string) =>
      new ClusterError(409, `Operation cannot be fulfilled on ${describeObject(resource, name)}: ${why}`);
    const { uid, resourceVersion } = object.metadata;
    if (expected.uid && expected.uid !== uid) {
      throw conflict(`Precondition failed: UID in precondition: ${expected.uid}, UID in object meta: ${uid}`);
    }
    if (expected.resourceVersion && expected.resourceVersion !== resourceVersion) {
      throw conflict("the object has been modified; please apply your changes to the latest version and try again");
    }
    return object;
  }

  #replace(resource: Resource, name: string, object: StoredObject, options?: WriteOptions): StoredObject {
    const previous = this.#require(resource, name, object.metadata);
    const { labels, annotations, ownerReferences } = object.metadata;
    const metadata = { ...previous.metadata, labels, annotations, ownerReferences };
    const next = this.#admit(resource, { ...object, metadata, status: previous.status }, previous, options);
    if (sameJson(next, previous)) return previous;
    if (!sameJson(next.spec, previous.spec)) next.metadata.generation = (previous.metadata.generation ?? 0) + 1;
    return options?.dryRun ? next : this.#store.put(resource, next);
  }

  #admit(resource: Resource, object: StoredObject, previous?: StoredObject, options?: WriteOptions): StoredObject {
    const own: StoredObject = copyJson({ ...object, ...KINDS[resource] });
    for (const field of ["labels", "annotations"] as const) {
      if (Object.keys(own.metadata[field] ?? {}).length === 0) delete own.metadata[field];
    }
    checkMetadata(resource, own.metadata);
    if (resource === "namespaces") return withNamespaceDefaults(own);
    const { admit } = this.#options;
    return resource === "services" && admit
      ? admit(own as KService, copyJson(previous as KService | undefined), options)
      : own;
  }
}

function copyForCaller<R extends Resource>(object: StoredObject): Resources[R] {
  return copyJson(object) as Resources[R];
}
