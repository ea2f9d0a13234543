import {
  type ContainerStatus,
  conditionOf,
  type KubeCondition,
  type KubeEvent,
  type Pod,
  type Termination,
} from "@flyte-apps/kube";
import { Status_Substate as Substate } from "@flyte-apps/shared/api";

export interface Cause {
  substate: Substate;
  message: string;
  time?: string;
}

const IMAGE_ERRORS = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"];
const START_ERRORS = ["CreateContainerConfigError", "CreateContainerError"];
/** The kubelet forgets earlier crashes after a run this long, and so do we. */
const STABLE_RUN_MS = 10 * 60_000;
const MAX_DETAIL = 400;

export function isImageError(reason: string | undefined): boolean {
  return IMAGE_ERRORS.includes(reason ?? "");
}

/** Ends a sentence with one line of what a container or Kubernetes had to say. The logs have the rest. */
export function withDetail(sentence: string, detail = ""): string {
  const lines = detail.trim().split(/\r?\n/);
  // Stack traces indent their frames, and not the error.
  const line = lines.findLast((text) => /^(?=\S).*(error|exception|fatal|panic)/i.test(text)) ?? lines.at(-1) ?? "";
  const text = line.length > MAX_DETAIL ? `${line.slice(0, MAX_DETAIL).toWellFormed()}..` : line.replace(/\.$/, "");
  return text ? `${sentence}: ${text.trim()}.` : `${sentence}.`;
}

/** Why a pod that is not ready cannot run, as soon as it shows. Undefined while it may yet come up. */
export function podFailure(pod: Pod, mountFailures: KubeEvent[]): Cause | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const time = conditionOf(pod, "Ready")?.lastTransitionTime;
  // A container's own `ready` says only that it runs, since Knative probes from its sidecar.
  const wasReadyInThisRun = ({ state }: ContainerStatus) =>
    Date.parse(state?.running?.startedAt ?? "") < Date.parse(time ?? "");
  const suspects = [...initContainerStatuses.filter(({ ready }) => !ready), ...containerStatuses].filter(
    (container) => !wasReadyInThisRun(container),
  );
  const failure = suspects.map(containerFailure).find(Boolean) ?? secretMountFailure(pod, mountFailures);
  return failure && { ...failure, time };
}

/** The scheduler's reason, if the pod has no node. */
export function waitForNode(pod: Pod): Cause | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  return scheduled?.status === "False" ? nodeWait(scheduled) : undefined;
}

export function nodeWait({ message, lastTransitionTime: time }: KubeCondition): Cause {
  return { substate: Substate.SUBSTATE_UNSPECIFIED, message: withDetail("Waiting for a node", message), time };
}

/** Kubernetes reports a pull only as a container that is not yet created. */
export function isPulling(pod: Pod): boolean {
  return (
    pod.status?.containerStatuses?.some(
      ({ state, imageID }) => state?.waiting?.reason === "ContainerCreating" && !imageID,
    ) ?? false
  );
}

function containerFailure({ name, image, restartCount, state, lastState }: ContainerStatus): Cause | undefined {
  const { reason = "", message = "" } = state?.waiting ?? {};
  if (isImageError(reason)) {
    return { substate: Substate.IMAGE_PULL_ERROR, message: withDetail(`Cannot pull the image ${image}`, message) };
  }
  if (START_ERRORS.includes(reason)) {
    const substate = /\bsecret\b/i.test(message) ? Substate.SECRET_MOUNT_ERROR : Substate.SUBSTATE_UNSPECIFIED;
    return { substate, message: withDetail(`Container ${name} cannot start`, message) };
  }
  const exit = state?.terminated ?? lastState?.terminated;
  if (!exit || (wasStable(exit) && reason !== "CrashLoopBackOff")) return undefined;
  if (exit.reason === "OOMKilled") {
    const message = `Container ${name} ran out of memory and was killed (exit code ${exit.exitCode}).`;
    return { substate: Substate.OOM_KILLED, message };
  }
  // One exit is not yet a loop: the kubelet starts the container again at once.
  const exits = restartCount + (state?.running ? 0 : 1);
  if (exits < 2 && reason !== "CrashLoopBackOff") return undefined;
  const sentence = `Container ${name} keeps exiting with exit code ${exit.exitCode}`;
  return { substate: Substate.CRASH_LOOP, message: withDetail(sentence, exit.message) };
}

function wasStable({ startedAt = "", finishedAt = "" }: Termination): boolean {
  // A container that could not start reports 1970 as its start.
  return Date.parse(startedAt) > 0 && Date.parse(finishedAt) - Date.parse(startedAt) > STABLE_RUN_MS;
}

function secretMountFailure(pod: Pod, events: KubeEvent[]): Cause | undefined {
  // Events outlive their cause. Volumes are mounted before the sandbox is made or any container starts.
  const mounted =
    conditionOf(pod, "PodReadyToStartContainers")?.status === "True" ||
    pod.status?.containerStatuses?.some(({ state }) => !state?.waiting);
  const event = events.find(
    ({ involvedObject, message = "" }) =>
      involvedObject.uid === pod.metadata.uid && /secret ".*" not found|non-existent secret key/.test(message),
  );
  if (mounted || !event) return undefined;
  return { substate: Substate.SECRET_MOUNT_ERROR, message: withDetail("Cannot mount a secret", event.message) };
}
