import { beside, type Cluster, deploymentName, type Revision } from "@flyte-apps/kube";
import { timestamp } from "../timestamp.ts";
import { ownedBy } from "./manifests.ts";

/** Keeps one Event for a Revision, with why its last pod was refused, as its ReplicaSet would have on a cluster. */
export async function recordRefusal(home: Cluster, revision: Revision, refusal: string): Promise<void> {
  const cluster = beside(home, revision);
  const replicaSet = `${deploymentName(revision.metadata.name)}-0`;
  const name = `${replicaSet}.refused`;
  const latest = { message: `Error creating: ${refusal}`, lastTimestamp: timestamp() };
  const known = await cluster.get("events", name);
  if (known?.message === latest.message) return;
  if (known) return void (await cluster.patch("events", name, latest));
  await cluster.create("events", {
    metadata: { name, ownerReferences: [ownedBy("revisions", revision)] },
    involvedObject: { kind: "ReplicaSet", name: replicaSet, namespace: cluster.namespace },
    type: "Warning",
    reason: "FailedCreate",
    firstTimestamp: latest.lastTimestamp,
    ...latest,
  });
}
