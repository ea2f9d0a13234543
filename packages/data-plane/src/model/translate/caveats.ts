import { KNATIVE } from "@flyte-apps/kube";
import { parseDuration } from "@flyte-apps/shared";
import { Container_Architecture, type K8sPod, type Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { fieldAt } from "./mistakes.ts";
import { inspectPodSpec } from "./pod-spec.ts";
import { servesGrpcOverHttp1, startupSeconds } from "./probes.ts";
import { MAX_IDLE_SECONDS, maxTimeoutSeconds, wholeSeconds } from "./scaling.ts";

const MAX_DROPPED_FIELDS = 5;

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
  return payload.case === "pod" ? [...sentences, ...podCaveats(payload.value)] : sentences;
}

function podCaveats({ podSpec, metadata }: K8sPod): string[] {
  const { pod, dropped } = inspectPodSpec(podSpec);
  const sentences: string[] = [];
  if (dropped.length > 0) {
    const fields = dropped.slice(0, MAX_DROPPED_FIELDS).map((path) => fieldAt("pod.pod_spec", path));
    const more = dropped.length > fields.length ? " and more" : "";
    sentences.push(`Unknown to Kubernetes, and not applied: ${fields.join(", ")}${more}.`);
  }
  if (servesGrpcOverHttp1(pod)) sentences.push("Requests reach the app as HTTP/1.1; to serve gRPC, name its port h2c.");
  const deadlineMs = parseDuration(metadata?.annotations[KNATIVE.progressDeadline] ?? "");
  if (deadlineMs !== undefined && deadlineMs < startupSeconds(pod) * 1000) {
    sentences.push(`The pod's progress deadline may end a start before the startup probe's ${startupSeconds(pod)}s.`);
  }
  return sentences;
}
