import type { Cluster, KubeObject, Resource } from "@flyte-apps/kube";
import { ownerUid } from "./manifests.ts";
import type { Observed } from "./observed.ts";

export async function deleteAll(cluster: Cluster, resource: Resource, objects: KubeObject[]): Promise<void> {
  for (const { metadata } of objects) await cluster.delete(resource, metadata.name, { uid: metadata.uid });
}

/** Deletes what has lost its owner, since a bare API server has no garbage collector. */
export async function collectGarbage(cluster: Cluster, observed: Observed, name: string): Promise<void> {
  const [service] = observed.services.of(name);
  const notOf = (owners: (KubeObject | undefined)[]) => (object: KubeObject) =>
    !object.metadata.deletionTimestamp && !owners.some((owner) => owner && owner.metadata.uid === ownerUid(object));
  const revisions = observed.revisions.of(name).filter(notOf([service]));
  const pods = observed.pods.of(name).filter(notOf(service ? observed.revisionsOf(service) : []));
  const history = observed.history.of(name).filter(notOf([service]));
  await deleteAll(cluster, "revisions", revisions);
  await deleteAll(cluster, "pods", pods);
  if (history.length === 0) return;
  // Others write the history, so it can show before its KService does.
  await deleteAll(cluster, "controllerrevisions", history.filter(notOf([await cluster.get("services", name)])));
}
