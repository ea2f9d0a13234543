import { conditionOf, type Pod, type Revision } from "@flyte-apps/kube";
import { type ConditionState, TRUE, toConditions } from "../conditions.ts";
import { fitsNode, UNSCHEDULABLE } from "./scheduling.ts";

const DEPLOYING: ConditionState = { status: "Unknown", reason: "Deploying" };
const DEADLINE_EXCEEDED: ConditionState = {
  status: "False",
  reason: "ProgressDeadlineExceeded",
  message: "Initial scale was never achieved",
};
const QUEUED: ConditionState = {
  status: "Unknown",
  reason: "Queued",
  message: "Requests to the target are being buffered as resources are provisioned.",
};
const NO_TRAFFIC: ConditionState = {
  status: "False",
  reason: "NoTraffic",
  message: "The target is not receiving traffic.",
};

export interface RevisionFacts {
  /** Without those that are terminating. */
  pods: Pod[];
  desired: number;
  /** Has ever reached its initial scale. Knative does not take that back. */
  ready: boolean;
  overdue: boolean;
  /** Why the API server refused a pod. */
  refusal?: string;
}

export function isReady(object: Pod | Revision): boolean {
  return conditionOf(object, "Ready")?.status === "True";
}

/** Why a pod cannot run. Undefined while it may yet start, which includes the restart after one crash. */
export function podFailure(pod: Pod): string | undefined {
  const { state, ready, restartCount = 0 } = pod.status?.containerStatuses?.[0] ?? {};
  if (state?.waiting && state.waiting.reason !== "ContainerCreating") return state.waiting.message;
  return !ready && restartCount > 1 ? "its process keeps exiting" : undefined;
}

export function revisionStatus(revision: Revision, facts: RevisionFacts): Revision["status"] {
  const actualReplicas = facts.pods.filter(isReady).length;
  const container = facts.ready ? TRUE : (crashOf(revision, facts) ?? DEPLOYING);
  const resources = resourcesCondition(revision, facts);
  const states = {
    Active: facts.desired === 0 ? NO_TRAFFIC : actualReplicas > 0 ? TRUE : QUEUED,
    ContainerHealthy: container,
    ResourcesAvailable: resources,
    Ready: container.status === "False" ? container : resources,
  };
  return {
    conditions: toConditions(states, revision.status?.conditions),
    actualReplicas,
    desiredReplicas: facts.desired,
  };
}

function resourcesCondition(revision: Revision, { ready, overdue, refusal }: RevisionFacts): ConditionState {
  if (ready) return TRUE;
  if (!fitsNode(revision.spec)) return UNSCHEDULABLE;
  if (refusal) return { status: "False", reason: "FailedCreate", message: refusal };
  return overdue ? DEADLINE_EXCEEDED : DEPLOYING;
}

/** A crash stays in the Revision's status between restarts and after the pods have gone, until a pod is ready. */
function crashOf(revision: Revision, { pods }: RevisionFacts): ConditionState | undefined {
  if (pods.some(isReady)) return undefined;
  const exit = pods
    .filter(podFailure)
    .map((pod) => pod.status?.containerStatuses?.[0]?.lastState?.terminated)
    .find(Boolean);
  if (exit) {
    return {
      status: "False",
      reason: `ExitCode${exit.exitCode}`,
      message: `Container failed with: ${exit.message ?? ""}`,
    };
  }
  const { status, reason, message } = conditionOf(revision, "ContainerHealthy") ?? {};
  return status === "False" ? { status, reason, message } : undefined;
}
