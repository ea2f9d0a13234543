import { CLUSTER_LOCAL, conditionOf, KNATIVE, type KService, type Revision } from "@flyte-apps/kube";
import { type ConditionState, TRUE, toConditions } from "../conditions.ts";

/** `latest` has the KService's current template; `routed` is the newest Revision that is ready. */
export function serviceStatus(service: KService, latest: Revision, routed: Revision | undefined): KService["status"] {
  const { name, namespace, generation } = service.metadata;
  const configurations = configurationsCondition(latest);
  const routes = routed ? TRUE : missingRoute(name, configurations);
  const states = {
    ConfigurationsReady: configurations,
    RoutesReady: routes,
    Ready: configurations.status === "False" || routed ? configurations : routes,
  };
  const internalUrl = `http://${name}.${namespace}.svc.cluster.local`;
  return {
    observedGeneration: generation,
    conditions: toConditions(states, service.status?.conditions),
    latestCreatedRevisionName: latest.metadata.name,
    latestReadyRevisionName: routed?.metadata.name,
    traffic: routed && [{ revisionName: routed.metadata.name, percent: 100, latestRevision: true }],
    url: isClusterLocal(service) ? internalUrl : `http://${name}.localhost`,
    address: { url: internalUrl },
  };
}

export function isClusterLocal({ metadata }: KService): boolean {
  return metadata.labels?.[KNATIVE.visibility] === CLUSTER_LOCAL;
}

function configurationsCondition(latest: Revision): ConditionState {
  const { status = "Unknown", message } = conditionOf(latest, "Ready") ?? {};
  if (status !== "False") return { status };
  return {
    status,
    reason: "RevisionFailed",
    message: `Revision "${latest.metadata.name}" failed with message: ${message}.`,
  };
}

function missingRoute(name: string, { status }: ConditionState): ConditionState {
  const why = status === "False" ? "does not have any ready Revision" : "is waiting for a Revision to become ready";
  return { status, reason: "RevisionMissing", message: `Configuration "${name}" ${why}.` };
}
