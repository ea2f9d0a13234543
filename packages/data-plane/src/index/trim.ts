import type {
  ContainerState,
  ContainerStatus,
  KService,
  KubeCondition,
  KubeEvent,
  ObjectMeta,
  Pod,
  Revision,
  StringMap,
} from "@flyte-apps/kube";
import { KNATIVE } from "@flyte-apps/kube";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";

// The index holds every object for as long as it lives, so each keeps only what status and the sweep read.

const SERVICE_LABELS = [FLYTE_KEYS.managed, FLYTE_KEYS.stopped, KNATIVE.visibility];
const SERVICE_ANNOTATIONS = [
  FLYTE_KEYS.id,
  FLYTE_KEYS.org,
  FLYTE_KEYS.spec,
  FLYTE_APPS_KEYS.metadata,
  FLYTE_APPS_KEYS.revision,
  FLYTE_APPS_KEYS.updatedAt,
  FLYTE_APPS_KEYS.startedAt,
];
const CHILD_LABELS = [KNATIVE.service, KNATIVE.serviceUid, KNATIVE.revision, KNATIVE.generation];
const POD_CONDITIONS = ["Ready", "PodScheduled", "PodReadyToStartContainers"];

function pick(map: StringMap | undefined, keys: string[]): StringMap {
  const picked: StringMap = {};
  for (const key of keys) if (map?.[key] !== undefined) picked[key] = map[key];
  return picked;
}

function trimMeta(meta: ObjectMeta, labels: string[], annotations?: string[]): ObjectMeta {
  const { name, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = meta;
  return {
    name,
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    labels: pick(meta.labels, labels),
    annotations: annotations && pick(meta.annotations, annotations),
  };
}

function trimConditions(conditions: KubeCondition[] | undefined, types?: string[]): KubeCondition[] | undefined {
  return conditions
    ?.filter(({ type, status }) => types?.includes(type) ?? (type === "Ready" || status !== "True"))
    .map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason,
      message,
      lastTransitionTime,
    }));
}

function trimState({ waiting, running, terminated }: ContainerState = {}): ContainerState {
  if (!terminated) return waiting ? { waiting } : running ? { running } : {};
  const { exitCode, reason, message, startedAt, finishedAt } = terminated;
  return { terminated: { exitCode, reason, message, startedAt, finishedAt } };
}

function trimContainer({
  name,
  ready,
  restartCount,
  image,
  imageID,
  state,
  lastState,
}: ContainerStatus): ContainerStatus {
  if (ready && restartCount === 0) return { name, ready, restartCount, state: trimState(state) };
  return { name, ready, restartCount, image, imageID, state: trimState(state), lastState: trimState(lastState) };
}

export function trimService({ metadata, status }: KService): KService {
  return {
    metadata: trimMeta(metadata, SERVICE_LABELS, SERVICE_ANNOTATIONS),
    status: status && {
      observedGeneration: status.observedGeneration,
      conditions: trimConditions(status.conditions),
      latestCreatedRevisionName: status.latestCreatedRevisionName,
      latestReadyRevisionName: status.latestReadyRevisionName,
      traffic: status.traffic,
    },
  };
}

export function trimRevision({ metadata, status }: Revision): Revision {
  return {
    metadata: trimMeta(metadata, CHILD_LABELS, [KNATIVE.minScale]),
    status: status && { conditions: trimConditions(status.conditions), desiredReplicas: status.desiredReplicas },
  };
}

export function trimPod({ metadata, status }: Pod): Pod {
  return {
    metadata: trimMeta(metadata, CHILD_LABELS),
    status: status && {
      phase: status.phase,
      conditions: trimConditions(status.conditions, POD_CONDITIONS),
      initContainerStatuses: status.initContainerStatuses?.map(trimContainer),
      containerStatuses: status.containerStatuses?.map(trimContainer),
    },
  };
}

export function trimEvent({ metadata, involvedObject: { name, uid }, message }: KubeEvent): KubeEvent {
  return { metadata: trimMeta(metadata, []), involvedObject: { name, uid }, message };
}
