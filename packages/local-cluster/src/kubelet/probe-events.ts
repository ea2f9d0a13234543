import type { Cluster, Pod } from "@flyte-apps/kube";
import { ownedBy } from "../knative/manifests.ts";
import { timestamp } from "../timestamp.ts";
import type { ProbeFailure } from "./prober.ts";

/** Keeps one Event for each probe of a pod, with its latest failure. The pod owns it, since nothing expires here. */
export async function recordProbeFailure(
  cluster: Cluster,
  pod: Pod,
  { kind, container, detail }: ProbeFailure,
): Promise<void> {
  const { name: podName, namespace, uid } = pod.metadata;
  const message = `${kind} probe failed: ${detail}`;
  const name = `${podName}.${kind.toLowerCase()}`;
  const lastTimestamp = timestamp();
  if (await cluster.get("events", name)) {
    await cluster.patch("events", name, { message, lastTimestamp });
    return;
  }
  const involvedObject = { kind: "Pod", name: podName, namespace, uid, fieldPath: `spec.containers{${container}}` };
  await cluster.create("events", {
    metadata: { name, ownerReferences: [ownedBy("pods", pod)] },
    involvedObject,
    type: "Warning",
    reason: "Unhealthy",
    message,
    firstTimestamp: lastTimestamp,
    lastTimestamp,
  });
}
