import { ALL_NAMESPACES, KINDS, type OwnerReference, type Resource } from "@flyte-apps/kube";
import { timestamp } from "../timestamp.ts";
import { ChangeLog } from "./change-log.ts";
import { Collection, type ObjectName } from "./collection.ts";
import { RESOURCES, type StoredObject } from "./kinds.ts";
import { withNamespaceDefaults } from "./namespaces.ts";

/** Where objects outlast the process. A call that throws fails the write. */
export interface Storage {
  load(): Iterable<[Resource, StoredObject]>;
  save(resource: Resource, object: StoredObject): void;
  remove(resource: Resource, object: ObjectName): void;
}

interface WatchableCollection {
  objects: Collection;
  changes: ChangeLog;
}

/** Versioned objects with their history and garbage collection. Stored objects are never changed in place. */
export class ObjectStore {
  version: number;
  readonly collections: Record<Resource, WatchableCollection>;
  readonly #storage: Storage | undefined;

  constructor(historyLimit: number, storage?: Storage) {
    // Status writes are not saved, so only the clock can keep versions growing across restarts.
    this.version = storage ? Date.now() * 1000 : 1;
    this.#storage = storage;
    this.collections = Object.fromEntries(
      RESOURCES.map((resource) => [
        resource,
        { objects: new Collection(), changes: new ChangeLog(historyLimit, () => this.version) },
      ]),
    ) as Record<Resource, WatchableCollection>;
    // Nothing is collected here: an owner whose file is missing was not deleted, and its history must outlast that.
    for (const [resource, object] of storage?.load() ?? []) {
      this.put(resource, resource === "namespaces" ? withNamespaceDefaults(object) : object, { save: false });
    }
  }

  put(resource: Resource, object: StoredObject, { save = true } = {}): StoredObject {
    const { objects, changes } = this.collections[resource];
    const current = { ...object, metadata: { ...object.metadata, resourceVersion: String(this.version + 1) } };
    if (save) this.#storage?.save(resource, current);
    changes.append({ version: ++this.version, previous: objects.get(object.metadata), current });
    objects.set(current);
    return current;
  }

  /** A pod on a node is only marked. Its kubelet removes it, with no grace period, once its process has ended. */
  delete(resource: Resource, object: StoredObject, gracePeriodSeconds?: number): void {
    const { metadata } = object;
    if (resource === "pods" && object.spec?.nodeName && gracePeriodSeconds !== 0) {
      if (metadata.deletionTimestamp) return;
      this.put(resource, { ...object, metadata: { ...metadata, deletionTimestamp: timestamp() } });
      return;
    }
    // The content goes first, so that a failure half-way leaves a namespace which can be deleted again.
    if (resource === "namespaces") this.#empty(metadata.name);
    const { objects, changes } = this.collections[resource];
    this.#storage?.remove(resource, metadata);
    objects.delete(metadata);
    changes.append({ version: ++this.version, previous: object });
    this.#deleteDependents(object);
  }

  /** An owner lies in its dependent's namespace, or is a namespace. Those of other kinds are taken to exist. */
  isOrphan({ metadata: { namespace, ownerReferences = [] } }: StoredObject): boolean {
    const isGone = ({ apiVersion, kind, name, uid }: OwnerReference) => {
      const resource = RESOURCES.find((it) => KINDS[it].kind === kind && KINDS[it].apiVersion === apiVersion);
      const owner = resource === "namespaces" ? { name } : { namespace, name };
      return resource !== undefined && this.collections[resource].objects.get(owner)?.metadata.uid !== uid;
    };
    return ownerReferences.length > 0 && ownerReferences.every(isGone);
  }

  #deleteDependents({ metadata: owner }: StoredObject): void {
    for (const [resource, object] of this.#contentOf(owner.namespace ?? ALL_NAMESPACES)) {
      const isDependent = object.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid);
      if (isDependent && this.isOrphan(object)) this.delete(resource, object);
    }
  }

  #empty(namespace: string): void {
    for (const [resource, object] of this.#contentOf(namespace)) this.delete(resource, object, 0);
  }

  /** Each object as it is when its turn comes, as deleting one may delete or change a later one. */
  *#contentOf(namespace: string): Generator<[Resource, StoredObject]> {
    for (const resource of RESOURCES) {
      const { objects } = this.collections[resource];
      for (const { metadata } of objects.in(namespace)) {
        const object = objects.get(metadata);
        if (object) yield [resource, object];
      }
    }
  }
}
