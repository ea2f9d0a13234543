import type { OwnerReference, Resource } from "@flyte-apps/kube";
import { KINDS } from "@flyte-apps/kube";
import { timestamp } from "../timestamp.ts";
import { ChangeLog } from "./change-log.ts";
import { RESOURCES, type StoredObject } from "./kinds.ts";

/** Where objects outlast the process. A call that throws fails the write. */
export interface Storage {
  load(): Iterable<[Resource, StoredObject]>;
  save(resource: Resource, object: StoredObject): void;
  remove(resource: Resource, name: string): void;
}

interface Collection {
  objects: Map<string, StoredObject>;
  changes: ChangeLog;
}

/** Versioned objects with their history and garbage collection. Stored objects are never changed in place. */
export class ObjectStore {
  version: number;
  readonly collections: Record<Resource, Collection>;
  readonly #storage: Storage | undefined;

  constructor(historyLimit: number, storage?: Storage) {
    // Status writes are not saved, so only the clock can keep versions growing across restarts.
    this.version = storage ? Date.now() * 1000 : 1;
    this.#storage = storage;
    this.collections = Object.fromEntries(
      RESOURCES.map((resource) => [
        resource,
        { objects: new Map(), changes: new ChangeLog(historyLimit, () => this.version) },
      ]),
    ) as Record<Resource, Collection>;
    // Nothing is collected here: an owner whose file is missing was not deleted, and its history must outlast that.
    for (const [resource, object] of storage?.load() ?? []) this.put(resource, object, { save: false });
  }

  put(resource: Resource, object: StoredObject, { save = true } = {}): StoredObject {
    const { objects, changes } = this.collections[resource];
    const current = { ...object, metadata: { ...object.metadata, resourceVersion: String(this.version + 1) } };
    if (save) this.#storage?.save(resource, current);
    changes.append({ version: ++this.version, previous: objects.get(object.metadata.name), current });
    objects.set(object.metadata.name, current);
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
    const { objects, changes } = this.collections[resource];
    this.#storage?.remove(resource, metadata.name);
    objects.delete(metadata.name);
    changes.append({ version: ++this.version, previous: object });
    this.#deleteDependents(metadata.uid);
  }

  /** Owners of kinds that are not stored here are taken to exist. */
  isOrphan({ metadata: { ownerReferences = [] } }: StoredObject): boolean {
    const isGone = ({ kind, name, uid }: OwnerReference) => {
      const resource = RESOURCES.find((candidate) => KINDS[candidate].kind === kind);
      return resource !== undefined && this.collections[resource].objects.get(name)?.metadata.uid !== uid;
    };
    return ownerReferences.length > 0 && ownerReferences.every(isGone);
  }

  #deleteDependents(ownerUid: string | undefined): void {
    for (const resource of RESOURCES) {
      for (const object of this.collections[resource].objects.values()) {
        const isDependent = object.metadata.ownerReferences?.some(({ uid }) => uid === ownerUid);
        if (isDependent && this.isOrphan(object)) this.delete(resource, object);
      }
    }
  }
}
