import { Container_Architecture, type Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { MAX_IDLE_SECONDS, maxTimeoutSeconds, wholeSeconds } from "./scaling.ts";

/** Sentences about what the spec asks for and does not get. */
export function caveats(spec: Spec, settings: Settings): string[] {
  const { ingress, securityContext, appPayload: payload } = spec;
  const container = payload.case === "container" ? payload.value : undefined;
  const restartPolicy = payload.case === "pod" ? payload.value.podSpec?.restartPolicy : undefined;
  const asked = {
    // Only the gate serves these.
    "ingress.subdomain": !settings.gate.enabled && ingress?.subdomain,
    "ingress.cname": !settings.gate.enabled && ingress?.cname,
    // Flyte's SDK names the default pool for every app.
    cluster_pool: spec.clusterPool !== "default" && spec.clusterPool,
    cluster: spec.cluster,
    "container.architecture": container && container.architecture !== Container_Architecture.UNKNOWN,
    "container.config": container?.config.length,
    "pod.pod_spec.restartPolicy": restartPolicy && restartPolicy !== "Always",
    "run_as.iam_role": securityContext?.runAs?.iamRole,
    "run_as.oauth2_client": securityContext?.runAs?.oauth2Client,
    "run_as.execution_identity": securityContext?.runAs?.executionIdentity,
    "secrets.group_version":
      settings.secretMode !== "flyte" && securityContext?.secrets.some((secret) => secret.groupVersion),
    "fields unknown to this server": spec.$unknown?.length || payload.value?.$unknown?.length,
  };
  const ignored = Object.entries(asked).flatMap(([field, isSet]) => (isSet ? [field] : []));
  const sentences = ignored.length > 0 ? [`Not applied: ${ignored.join(", ")}.`] : [];
  if (wholeSeconds(spec.timeouts?.requestTimeout) > maxTimeoutSeconds(settings)) {
    sentences.push(`The request timeout is capped at ${maxTimeoutSeconds(settings)}s.`);
  }
  if (wholeSeconds(spec.autoscaling?.scaledownPeriod) > MAX_IDLE_SECONDS) {
    sentences.push(`The scale-down period is capped at ${MAX_IDLE_SECONDS}s.`);
  }
  return sentences;
}
