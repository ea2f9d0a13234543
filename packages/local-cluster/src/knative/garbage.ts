import type { Cluster, KubeObject, Resource } from "@flyte-apps/kube";
import { ownerUid } from "./manifests.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export async function deleteAll(cluster: Cluster, resource: Resource, objects: KubeObject[]): Promise<void> {
  for (const { metadata } of objects) await cluster.delete(resource, metadata.name, { uid: metadata.uid });
}

/** Deletes what has lost its owner, since a bare API server has no garbage collector. */
export async function collectGarbage(cluster: Cluster, watched: WatchedObjects, name: string): Promise<void> {
  const [service] = watched.services.ofService(name);
  const isOwnedByNoneOf = (owners: (KubeObject | undefined)[]) => (object: KubeObject) =>
    !object.metadata.deletionTimestamp && !owners.some((owner) => owner && owner.metadata.uid === ownerUid(object));
  const revisions = watched.revisions.ofService(name).filter(isOwnedByNoneOf([service]));
  const pods = watched.pods.ofService(name).filter(isOwnedByNoneOf(service ? watched.revisionsOf(service) : []));
  const history = watched.history.ofService(name).filter((record) => watched.wasDeleted(name, ownerUid(record)));
  await deleteAll(cluster, "revisions", revisions);
  await deleteAll(cluster, "pods", pods);
  await deleteAll(cluster, "controllerrevisions", history);
}
