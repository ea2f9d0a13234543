import { conditionOf } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { awaitedExposure, awaitsPublicRoute } from "../stored/exposure.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { stateOf } from "../stored/rollout-state.ts";
import { isStopped } from "../stored/stored-app.ts";
import { failureOf } from "./failure.ts";
import { fallback, lastEviction, type Newest, newestOf, podRefusal, shortfall } from "./newest-revision.ts";
import { isWaitForNode, nodeWait, podProgress, type Verdict, waitForNode } from "./pod-health.ts";
import { isWaitForQuota, waitsForQuota } from "./quota-wait.ts";
import { rolloutVerdict } from "./rollout-verdict.ts";
import { countReplicas, sentences } from "./wording.ts";
import { isFinished, isObserved, shareOf, type Workload } from "./workload.ts";

type Check = (newest: Newest) => Verdict | undefined;

const NONE = Substate.SUBSTATE_UNSPECIFIED;

/** Judges the current spec. */
export function judge(workload: Workload): Verdict {
  const newest = newestOf(workload);
  return rolloutVerdict(newest, stateOf(workload.service), judgeTemplate(newest));
}

/** The first check that has something to say decides. */
function judgeTemplate(newest: Newest): Verdict {
  for (const check of [stopped, unobserved, failed, active, waitsForNode, waitsForQuota]) {
    const verdict = check(newest);
    if (verdict) return verdict;
  }
  return deploying(newest);
}

const stopped: Check = ({ service, pods }) => {
  if (!isStopped(service.metadata)) return undefined;
  const remaining = pods.filter((pod) => !isFinished(pod)).length;
  const message = remaining > 0 ? `Stopped, with ${countReplicas(remaining)} still to end.` : "Stopped.";
  return {
    phase: Phase.STOPPED,
    substate: NONE,
    message,
    time: service.metadata.annotations?.[FLYTE_APPS_KEYS.updatedAt],
  };
};

const unobserved: Check = ({ service, name }) => {
  if (isObserved(service) && (name || conditionOf(service, "ConfigurationsReady")?.status === "False"))
    return undefined;
  const time = service.metadata.annotations?.[FLYTE_APPS_KEYS.updatedAt];
  return { phase: Phase.PENDING, substate: NONE, message: "Waiting for Knative to take up the new spec.", time };
};

const failed: Check = (newest) => {
  const cause = failureOf(newest);
  if (!cause) return undefined;
  const staysClosed = awaitedExposure(newest.service) && "Its URL is not opened until this version serves.";
  const message = sentences(cause.message, lastEviction(newest), fallback(newest), staysClosed);
  return { ...cause, phase: Phase.FAILED, message };
};

const active: Check = (newest) => {
  const { service, name, revision, live, ready } = newest;
  const condition = conditionOf(service, "Ready");
  const routed = !service.status?.traffic || shareOf(service, name) === 100;
  // Knative takes Ready back when a quota refuses one more replica, though the others go on serving.
  const serves = condition?.status === "True" || (ready > 0 && isWaitForQuota(conditionOf(revision, "Ready")));
  if (!serves || service.status?.latestReadyRevisionName !== name || !routed) return undefined;
  const time = condition?.lastTransitionTime;
  // Clients call the URL as soon as they see ACTIVE.
  if (awaitedExposure(service) || awaitsPublicRoute(service))
    return { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, message: "Opening its URL.", time };
  const desired = revision?.status?.desiredReplicas ?? live.length;
  const [substate, scale] = scaleOf(ready, desired);
  const message = sentences(scale, ready < desired ? shortfall(newest) : undefined, lastEviction(newest));
  return { phase: Phase.ACTIVE, substate, message, time };
};

function scaleOf(ready: number, desired: number): [Substate, string] {
  if (ready === 0 && desired === 0) return [Substate.SCALED_TO_ZERO, "Scaled to zero. A request wakes it."];
  if (ready === 0) return [Substate.SCALING_FROM_ZERO, "Starting from zero replicas."];
  if (ready < desired) return [Substate.SCALING_UP, `Scaling up to ${countReplicas(desired)}.`];
  if (ready > desired) return [Substate.SCALING_DOWN, `Scaling down to ${countReplicas(desired)}.`];
  return [Substate.RUNNING, `Running with ${countReplicas(ready)}.`];
}

const waitsForNode: Check = ({ live, revision }) => {
  // At the deadline the pod goes first, and the Revision still has its reason.
  const readiness = conditionOf(revision, "Ready");
  const recalled = readiness && isWaitForNode(readiness) ? [nodeWait(readiness)] : [];
  const waits = live.length > 0 ? live.map(waitForNode) : recalled;
  return waits[0] && waits.every(Boolean) ? { ...waits[0], phase: Phase.PENDING } : undefined;
};

function deploying(newest: Newest): Verdict {
  const { revision, live, ready, warnings } = newest;
  const base = { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, time: revision?.metadata.creationTimestamp };
  const progress = ready === 0 && live[0] ? podProgress(live[0], revision, warnings) : undefined;
  const waiting = ready > 0 ? "Waiting for Knative to route to this version." : "Waiting for a pod.";
  const message = progress?.message ?? (ready > 0 ? shortfall(newest) : podRefusal(newest)) ?? waiting;
  return { ...base, ...progress, message: sentences(message, lastEviction(newest)) };
}
