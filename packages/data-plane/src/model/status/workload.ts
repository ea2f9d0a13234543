import {
  conditionOf,
  KNATIVE,
  type KService,
  type KubeEvent,
  type KubeObject,
  type Pod,
  type Revision,
} from "@flyte-apps/kube";

/** All that the cluster shows of one app. */
export interface Workload {
  service: KService;
  revisions: Revision[];
  pods: Pod[];
  /** About its pods and their ReplicaSets. A volume, probe or quota that fails shows nowhere else. */
  warnings: KubeEvent[];
}

/** False for what an earlier KService of the same name left behind, and for what one in another namespace has. */
export function belongsTo(service: KService, { metadata }: KubeObject): boolean {
  const { uid, namespace } = service.metadata;
  return metadata.namespace === namespace && (metadata.labels?.[KNATIVE.serviceUid] ?? uid) === uid;
}

/**
 * Whether the KService's status speaks of its current template. It trails each write by two steps, and Knative counts
 * a generation as observed even if its own write met a conflict, which only the reason of Ready tells.
 */
export function isObserved(service: KService): boolean {
  const configuration = conditionOf(service, "ConfigurationsReady");
  return (
    service.status?.observedGeneration === service.metadata.generation &&
    configuration?.reason !== "OutOfDate" &&
    [configuration, conditionOf(service, "Ready")].every((condition) => condition?.reason !== "NewObservedGenFailure")
  );
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === "Failed" || pod.status?.phase === "Succeeded";
}

export function isLive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isFinished(pod);
}

export function isServing(pod: Pod): boolean {
  return isLive(pod) && conditionOf(pod, "Ready")?.status === "True";
}

/** Whether the status shows the routes that Knative's gateways have. The index drops this condition while it is True. */
export function isRouteReady(service: KService): boolean {
  return isObserved(service) && (conditionOf(service, "RoutesReady")?.status ?? "True") === "True";
}

/** Whether Knative sends every request to the Revision of the current template, and can send none elsewhere. */
export function isFullyRouted(service: KService): boolean {
  const { traffic = [], latestCreatedRevisionName: latest } = service.status ?? {};
  const isReady = isObserved(service) && conditionOf(service, "Ready")?.status === "True";
  return isReady && traffic.length > 0 && traffic.every(({ revisionName }) => revisionName === latest);
}

/** A Revision's percentage of the traffic, as Knative last routed it. */
export function shareOf({ status }: KService, revision: string | undefined): number {
  const targets = status?.traffic?.filter(({ revisionName }) => revisionName === revision) ?? [];
  return targets.reduce((sum, { percent = 100 }) => sum + percent, 0);
}

export function revisionNamed({ revisions }: Workload, name: string | undefined): Revision | undefined {
  return revisions.find(({ metadata }) => metadata.name === name);
}

export function podsOf({ pods }: Workload, revision: string | undefined): Pod[] {
  return pods.filter((pod) => pod.metadata.labels?.[KNATIVE.revision] === revision);
}

export function generationOf({ metadata }: Revision): number {
  return Number(metadata.labels?.[KNATIVE.generation]);
}
