import { conditionOf, type KubeCondition } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { awaitedExposure, awaitsPublicRoute } from "../stored/exposure.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { isStopped } from "../stored/stored-app.ts";
import {
  type Cause,
  isImageError,
  isWaitForNode,
  nodeWait,
  podFailure,
  podProgress,
  waitForNode,
  withDetail,
} from "./pod-health.ts";
import { fallback, lastEviction, podRefusal, type Rollout, rolloutOf, shortfall } from "./rollout.ts";
import { isFinished, isObserved, type Workload } from "./workload.ts";

export interface Verdict extends Cause {
  phase: Phase;
}

type Check = (rollout: Rollout) => Verdict | undefined;

const NONE = Substate.SUBSTATE_UNSPECIFIED;

/** Judges the current spec. The first check that has something to say decides. */
export function judge(workload: Workload): Verdict {
  const rollout = rolloutOf(workload);
  for (const check of [stopped, unobserved, podsFail, revisionFails, serviceFails, active, waitsForNode]) {
    const verdict = check(rollout);
    if (verdict) return verdict;
  }
  return deploying(rollout);
}

const sentences = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");
const count = (replicas: number) => `${replicas} replica${replicas === 1 ? "" : "s"}`;

const stopped: Check = ({ service, pods }) => {
  if (!isStopped(service.metadata)) return undefined;
  const remaining = pods.filter((pod) => !isFinished(pod)).length;
  const message = remaining > 0 ? `Stopped, with ${count(remaining)} still to end.` : "Stopped.";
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

function failed(rollout: Rollout, cause: Cause): Verdict {
  const staysClosed = awaitedExposure(rollout.service) && "Its URL is not opened until this version serves.";
  const message = sentences(cause.message, lastEviction(rollout), fallback(rollout), staysClosed);
  return { ...cause, phase: Phase.FAILED, message };
}

const podsFail: Check = (rollout) => {
  if (rollout.ready > 0) return undefined;
  const failure = rollout.live.map((pod) => podFailure(pod, rollout.warnings)).find(Boolean);
  return failure && failed(rollout, failure);
};

const revisionFails: Check = (rollout) => {
  const { revision, live, ready } = rollout;
  const readiness = conditionOf(revision, "Ready");
  const timedOut = revision?.status?.conditions?.find(
    ({ reason }) => reason === "ProgressDeadlineExceeded" || reason === "TimedOut",
  );
  // Ready can go back to Unknown for a moment after the deadline.
  const condition = readiness?.status === "Unknown" ? timedOut : readiness;
  if (condition?.status !== "False") return undefined;
  // Knative says False at the first crash, and while a pod waits for a node. Pods know better.
  const mayRecover = ready > 0 || isWaitForNode(condition) || (live.length > 0 && exitCodeIn(condition));
  if (mayRecover && !timedOut) return undefined;
  const exitCode = exitCodeIn(condition);
  const cause = exitCode ? `exit code ${exitCode}` : condition.reason;
  const message = withDetail(`Knative gave the Revision up (${cause})`, condition.message);
  const why = timedOut && live.length > 0 ? shortfall(rollout) : undefined;
  return failed(rollout, {
    substate: substateOf(condition),
    message: sentences(message, why),
    time: condition.lastTransitionTime,
  });
};

function exitCodeIn({ reason = "" }: KubeCondition): string | undefined {
  return /^ExitCode(\d+)$/.exec(reason)?.[1];
}

function substateOf(condition: KubeCondition): Substate {
  const { reason, message = "" } = condition;
  if (reason === "ContainerMissing" || isImageError(reason)) return Substate.IMAGE_PULL_ERROR;
  if (exitCodeIn(condition) === "137") return Substate.OOM_KILLED;
  if (exitCodeIn(condition) || reason === "CrashLoopBackOff") return Substate.CRASH_LOOP;
  if (/admission webhook/.test(message)) return Substate.WEBHOOK_ERROR;
  return /\bsecret\b/i.test(message) ? Substate.SECRET_MOUNT_ERROR : NONE;
}

/** What goes wrong beside the Revision: Knative cannot create it, or cannot route to it. */
const serviceFails: Check = (rollout) => {
  const configuration = conditionOf(rollout.service, "ConfigurationsReady");
  const route = conditionOf(rollout.service, "RoutesReady");
  const uncreated =
    configuration?.status === "False" && (!rollout.name || /creation failed/.test(configuration.message ?? ""));
  const unroutable = route?.status === "False" && route.reason !== "RevisionMissing";
  const condition = uncreated ? configuration : unroutable ? route : undefined;
  if (!condition) return undefined;
  const message = withDetail(`Knative cannot deploy the app (${condition.reason})`, condition.message);
  return failed(rollout, { substate: substateOf(condition), message, time: condition.lastTransitionTime });
};

const active: Check = (rollout) => {
  const { service, name, revision, live, ready } = rollout;
  const condition = conditionOf(service, "Ready");
  const routed = service.status?.traffic?.some(({ revisionName, percent }) => revisionName === name && percent !== 0);
  if (condition?.status !== "True" || service.status?.latestReadyRevisionName !== name || routed === false)
    return undefined;
  const time = condition.lastTransitionTime;
  // Clients call the URL as soon as they see ACTIVE.
  if (awaitedExposure(service) || awaitsPublicRoute(service))
    return { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, message: "Opening its URL.", time };
  const desired = revision?.status?.desiredReplicas ?? live.length;
  const [substate, scale] = scaleOf(ready, desired);
  const message = sentences(scale, ready < desired ? shortfall(rollout) : undefined, lastEviction(rollout));
  return { phase: Phase.ACTIVE, substate, message, time };
};

function scaleOf(ready: number, desired: number): [Substate, string] {
  if (ready === 0 && desired === 0) return [Substate.SCALED_TO_ZERO, "Scaled to zero. A request wakes it."];
  if (ready === 0) return [Substate.SCALING_FROM_ZERO, "Starting from zero replicas."];
  if (ready < desired) return [Substate.SCALING_UP, `Scaling up to ${count(desired)}.`];
  if (ready > desired) return [Substate.SCALING_DOWN, `Scaling down to ${count(desired)}.`];
  return [Substate.RUNNING, `Running with ${count(ready)}.`];
}

const waitsForNode: Check = ({ live, revision }) => {
  // At the deadline the pod goes first, and the Revision still has its reason.
  const readiness = conditionOf(revision, "Ready");
  const recalled = readiness && isWaitForNode(readiness) ? [nodeWait(readiness)] : [];
  const waits = live.length > 0 ? live.map(waitForNode) : recalled;
  return waits[0] && waits.every(Boolean) ? { ...waits[0], phase: Phase.PENDING } : undefined;
};

function deploying(rollout: Rollout): Verdict {
  const { revision, live, ready, warnings } = rollout;
  const base = { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, time: revision?.metadata.creationTimestamp };
  const progress = ready === 0 && live[0] ? podProgress(live[0], revision, warnings) : undefined;
  const waiting = ready > 0 ? "Waiting for Knative to route to the new Revision." : "Waiting for a pod.";
  const message = progress?.message ?? (ready > 0 ? shortfall(rollout) : podRefusal(rollout)) ?? waiting;
  return { ...base, ...progress, message: sentences(message, lastEviction(rollout)) };
}
