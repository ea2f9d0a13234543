import type { ContainerStatus, Pod } from "@flyte-apps/kube";
import { type ConditionState, TRUE, toConditions } from "../conditions.ts";
import { isRetired } from "../knative/manifests.ts";

export function podStatus(pod: Pod, container: ContainerStatus): Pod["status"] {
  const ready: ConditionState = container.ready
    ? TRUE
    : { status: "False", reason: "ContainersNotReady", message: `containers with unready status: [${container.name}]` };
  const states = {
    PodScheduled: TRUE,
    PodReadyToStartContainers: TRUE,
    Initialized: TRUE,
    ContainersReady: ready,
    Ready: ready,
  };
  const neverRan = container.state?.waiting && !container.lastState?.terminated;
  return {
    ...pod.status,
    phase: isRetired(pod) ? "Succeeded" : neverRan ? "Pending" : "Running",
    conditions: toConditions(states, pod.status?.conditions),
    containerStatuses: [container],
  };
}
