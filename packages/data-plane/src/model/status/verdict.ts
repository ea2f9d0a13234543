import { conditionOf, KNATIVE, type KubeCondition, type Pod, type Revision } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { isStopped } from "../stored/stored-app.ts";
import { type Cause, isImageError, isPulling, nodeWait, podFailure, waitForNode, withDetail } from "./pod-health.ts";
import { isFinished, isLive, isObserved, isServing, type Workload } from "./workload.ts";

export interface Verdict extends Cause {
  phase: Phase;
}

/** The workload, with its newest Revision picked out. */
interface Rollout extends Workload {
  name: string | undefined;
  revision: Revision | undefined;
  live: Pod[];
  ready: number;
}

type Check = (rollout: Rollout) => Verdict | undefined;

const NONE = Substate.SUBSTATE_UNSPECIFIED;

/** Judges the current spec. The first check that has something to say decides. */
export function judge(workload: Workload): Verdict {
  const name = workload.service.status?.latestCreatedRevisionName;
  const live = workload.pods.filter((pod) => isLive(pod) && pod.metadata.labels?.[KNATIVE.revision] === name);
  const revision = workload.revisions.find(({ metadata }) => metadata.name === name);
  const rollout = { ...workload, name, revision, live, ready: live.filter(isServing).length };
  for (const check of [stopped, unobserved, podsFail, revisionFails, serviceFails, active, waitsForNode]) {
    const verdict = check(rollout);
    if (verdict) return verdict;
  }
  return deploying(rollout);
}

const count = (replicas: number) => `${replicas} replica${replicas === 1 ? "" : "s"}`;

const stopped: Check = ({ service, pods }) => {
  if (!isStopped(service.metadata)) return undefined;
  const remaining = pods.filter((pod) => !isFinished(pod)).length;
  const message = [
    remaining > 0 ? `Stopped, with ${count(remaining)} still to end.` : "Stopped.",
    "A caller inside the cluster can still wake it.",
  ].join(" ");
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

function failed({ service, name, revisions }: Rollout, cause: Cause): Verdict {
  const older = service.status?.traffic?.find(({ revisionName, percent }) => revisionName !== name && percent !== 0);
  const routed = revisions.find(({ metadata }) => metadata.name === older?.revisionName);
  const serves = conditionOf(routed, "Ready")?.status === "True";
  const note = serves ? ` The older Revision ${older?.revisionName} still serves.` : "";
  return { ...cause, phase: Phase.FAILED, message: cause.message + note };
}

const podsFail: Check = (rollout) => {
  if (rollout.ready > 0) return undefined;
  const failure = rollout.live.map((pod) => podFailure(pod, rollout.mountFailures)).find(Boolean);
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
  const mayRecover = ready > 0 || condition.reason === "Unschedulable" || (live.length > 0 && exitCodeIn(condition));
  if (mayRecover && !timedOut) return undefined;
  const exitCode = exitCodeIn(condition);
  const cause = exitCode ? `exit code ${exitCode}` : condition.reason;
  const message = withDetail(`Knative gave the Revision up (${cause})`, condition.message);
  return failed(rollout, { substate: substateOf(condition), message, time: condition.lastTransitionTime });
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

const active: Check = ({ service, name, revision, live, ready }) => {
  const condition = conditionOf(service, "Ready");
  const routed = service.status?.traffic?.some(({ revisionName, percent }) => revisionName === name && percent !== 0);
  if (condition?.status !== "True" || service.status?.latestReadyRevisionName !== name || routed === false)
    return undefined;
  const [substate, message] = scaleOf(ready, revision?.status?.desiredReplicas ?? live.length);
  return { phase: Phase.ACTIVE, substate, message, time: condition.lastTransitionTime };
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
  const recalled = readiness?.reason === "Unschedulable" ? [nodeWait(readiness)] : [];
  const waits = live.length > 0 ? live.map(waitForNode) : recalled;
  return waits[0] && waits.every(Boolean) ? { ...waits[0], phase: Phase.PENDING } : undefined;
};

function deploying({ revision, live, ready }: Rollout): Verdict {
  const base = { phase: Phase.DEPLOYING, time: revision?.metadata.creationTimestamp };
  if (ready === 0 && live.some(isPulling))
    return { ...base, substate: Substate.PULLING_IMAGE, message: "Pulling the image." };
  const message = ready > 0 ? "Waiting for Knative to route to the new Revision." : "Waiting for the app to be ready.";
  return { ...base, substate: Substate.INITIALIZING, message };
}
