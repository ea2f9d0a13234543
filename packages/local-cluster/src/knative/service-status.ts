import { CLUSTER_LOCAL, conditionOf, KNATIVE, type KService, type Revision } from "@flyte-apps/kube";
import { type ConditionState, toConditions } from "../conditions.ts";
import type { Routes } from "./routes.ts";

/** `latest` has the KService's current template; `ready` is the newest Revision that is ready. */
export function serviceStatus(
  service: KService,
  latest: Revision,
  ready: Revision | undefined,
  { targets, condition }: Routes,
): KService["status"] {
  const { name, namespace, generation } = service.metadata;
  const configurations = configurationsCondition(latest);
  const routes = condition ?? missingRoute(name, configurations);
  const states = {
    ConfigurationsReady: configurations,
    RoutesReady: routes,
    Ready: configurations.status === "False" || routes.status === "True" ? configurations : routes,
  };
  const internalUrl = (label: string) => `http://${label}.${namespace}.svc.cluster.local`;
  const urlOf = (label: string) => (isClusterLocal(service) ? internalUrl(label) : `http://${label}.localhost`);
  const traffic = targets.map((target) => (target.tag ? { ...target, url: urlOf(`${target.tag}-${name}`) } : target));
  return {
    observedGeneration: generation,
    conditions: toConditions(states, service.status?.conditions),
    latestCreatedRevisionName: latest.metadata.name,
    latestReadyRevisionName: ready?.metadata.name,
    traffic: traffic.length > 0 ? traffic : undefined,
    url: urlOf(name),
    address: { url: internalUrl(name) },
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
