import { type AppName, appKey, isRecord } from "@flyte-apps/shared";
import { type App, type K8sPod, Spec_DesiredState } from "@flyte-apps/shared/api";

const AUTOSCALING = "autoscaling.knative.dev";

export function idOf(app: App): AppName {
  const { project = "", domain = "", name = "" } = app.metadata?.id ?? {};
  return { project, domain, name };
}

export const keyOf = (app: App) => appKey(idOf(app));
export const versionOf = (app: App) => app.metadata?.revision ?? 0n;
export const isStopped = (app: App) => app.spec?.desiredState === Spec_DesiredState.STOPPED;

/** For a private app, its address inside the cluster. */
export function urlOf({ status }: App): string {
  return status?.ingress?.publicUrl || status?.ingress?.vpcUrl || "";
}

/** Such as "min 0, max 5". Where the spec sets none, a pod's annotations may, in either of Knative's spellings. */
export function replicaBoundsOf({ spec }: App): string {
  const annotations = spec?.appPayload.case === "pod" ? spec.appPayload.value.metadata?.annotations : undefined;
  const annotated = (bound: "min" | "max") =>
    Number(annotations?.[`${AUTOSCALING}/${bound}-scale`] ?? annotations?.[`${AUTOSCALING}/${bound}Scale`] ?? 0);
  const { min, max } = spec?.autoscaling?.replicas ?? { min: annotated("min"), max: annotated("max") };
  return `min ${min}, ${max ? `max ${max}` : "no max"}`;
}

/** A stored pod spec can have any shape, so whatever is not a container is left out. */
export function containersOf({ podSpec }: K8sPod): Record<string, unknown>[] {
  const containers: unknown[] = [podSpec?.containers].flat();
  return containers.filter(isRecord);
}

/** Of a pod, its primary container's. */
export function imageOf({ spec }: App): string {
  if (spec?.appPayload.case !== "pod") return spec?.appPayload.value?.image ?? "";
  const pod = spec.appPayload.value;
  const containers = containersOf(pod);
  const primary = containers.find(({ name }) => name === (pod.primaryContainerName || "app")) ?? containers[0];
  return String(primary?.image ?? "");
}
