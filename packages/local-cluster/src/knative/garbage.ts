import { beside, type Cluster, type KubeObject, type Resource } from "@flyte-apps/kube";
import { ownerUid } from "./manifests.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export async function deleteAll(cluster: Cluster, resource: Resource, objects: KubeObject[]): Promise<void> {
  for (const object of objects) {
    await beside(cluster, object).delete(resource, object.metadata.name, { uid: object.metadata.uid });
  }
}

/** Deletes what has lost its owner, since a bare API server has no garbage collector. */
export async function collectGarbage(cluster: Cluster, watched: WatchedObjects, key: string): Promise<void> {
  const [service] = watched.services.ofService(key);
  const isOwnedByNoneOf = (owners: (KubeObject | undefined)[]) => (object: KubeObject) =>
    !object.metadata.deletionTimestamp && !owners.some((owner) => owner && owner.metadata.uid === ownerUid(object));
  const revisions = watched.revisions.ofService(key).filter(isOwnedByNoneOf([service]));
  const pods = watched.pods.ofService(key).filter(isOwnedByNoneOf(service ? watched.revisionsOf(service) : []));
  const history = watched.history.ofService(key).filter((record) => watched.wasDeleted(key, ownerUid(record)));
  await deleteAll(cluster, "revisions", revisions);
  await deleteAll(cluster, "pods", pods);
  await deleteAll(cluster, "controllerrevisions", history);
}
