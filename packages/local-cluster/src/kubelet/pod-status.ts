import type { ContainerStatus, Pod } from "@flyte-apps/data-plane";
import { TRUE, toConditions, type Verdict } from "../conditions.ts";

export function podStatus(pod: Pod, container: ContainerStatus): Pod["status"] {
  const ready: Verdict = container.ready
    ? TRUE
    : { status: "False", reason: "ContainersNotReady", message: `containers with unready status: [${container.name}]` };
  const verdicts = {
    PodScheduled: TRUE,
    PodReadyToStartContainers: TRUE,
    Initialized: TRUE,
    ContainersReady: ready,
    Ready: ready,
  };
  const neverRan = container.state?.waiting && !container.lastState?.terminated;
  return {
    ...pod.status,
    phase: neverRan ? "Pending" : "Running",
    conditions: toConditions(verdicts, pod.status?.conditions),
    containerStatuses: [container],
  };
}
