import { Code, ConnectError } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { unavailable } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";
import { flagsNamedBy, LIMIT_SIGNS, podRefusalIn, violatesPodSecurity } from "./knative-refusals.ts";

const MAX_MESSAGE = 1500;

const LIMITS: [RegExp, string][] = [
  [
    LIMIT_SIGNS.timeout,
    "Knative allows no request timeout this long: lower spec.timeouts.request_timeout, or raise max-revision-timeout-seconds in its config-defaults ConfigMap",
  ],
  [LIMIT_SIGNS.zeroInitialScale, "set allow-zero-initial-scale to true in Knative's config-autoscaler ConfigMap"],
  [
    LIMIT_SIGNS.maxScale,
    "Knative allows fewer replicas: set a lower spec.autoscaling.replicas.max, or raise max-scale-limit in its config-autoscaler ConfigMap",
  ],
  [
    LIMIT_SIGNS.concurrency,
    "Knative allows no such containerConcurrency: change it, or container-concurrency-max-limit or allow-container-concurrency-zero in its config-defaults ConfigMap",
  ],
];

/** Knative looks inside init containers only once they are allowed, so its refusal cannot name these flags yet. */
const INIT_CONTAINER_FLAGS: [RegExp, string][] = [
  [/"(fieldRef|resourceFieldRef)":\{/, "kubernetes.podspec-fieldref"],
  [/"mountPropagation":"/, "kubernetes.podspec-volumes-mount-propagation"],
  [/"add":\["/, "kubernetes.containerspec-addcapabilities"],
];

/** The one place where Kubernetes' failures become codes. With the spec, fields are named as the App has them. */
export function explainClusterError(error: unknown, spec?: Spec): Error {
  if (!(error instanceof ClusterError)) return error as Error;
  const { status } = error;
  const message = error.message.slice(0, MAX_MESSAGE);
  const needsSetting = (text: string) => new ConnectError(text, Code.FailedPrecondition, undefined, undefined, error);

  if (status === 0) return unavailable(`Kubernetes cannot be reached: ${message}`, error);
  if (status === 401)
    return needsSetting(
      "Kubernetes does not accept the data plane's credentials; check its kubeconfig or service account",
    );
  if (status === 403 && /cannot \w+ resource/.test(message))
    return needsSetting(`the data plane's Role (RBAC) lacks a right: ${message}`);
  if (status === 403) return needsSetting(`a policy of the cluster forbids this: ${message}`);
  if (status === 404 && /^namespaces? /.test(message))
    return needsSetting(`${message}; create it, or change internalApps.namespace`);
  if (status === 404)
    return needsSetting(
      `Knative Serving is not installed: the cluster does not serve serving.knative.dev/v1 (${message})`,
    );
  if (![400, 413, 422].includes(status)) return unavailable(`Kubernetes answered ${status}: ${message}`, error);

  const podRefusal = podRefusalIn(message);
  if (podRefusal) {
    const fix = violatesPodSecurity(podRefusal)
      ? "; set a security context in the pod, or internalApps.securityContext for all apps"
      : "";
    return needsSetting(`the cluster forbids the app's pods: ${podRefusal}${fix}`);
  }
  const cause = inAppTerms(message, spec);
  const flags = flagsNeeded(error.message, spec);
  const fixes = LIMITS.filter(([sign]) => sign.test(error.message)).map(([, fix]) => fix);
  if (flags.length > 0) fixes.push(`set ${flags.join(" and ")} to enabled in Knative's config-features ConfigMap`);
  if (fixes.length > 0) return needsSetting(`${fixes.join("; ")} (${cause})`);
  return new ConnectError(`the cluster refused the app: ${cause}`, Code.InvalidArgument, undefined, undefined, error);
}

function flagsNeeded(refusal: string, spec: Spec | undefined): string[] {
  const named = flagsNamedBy(refusal);
  if (!named.includes("kubernetes.podspec-init-containers") || spec?.appPayload.case !== "pod") return named;
  const initContainers = JSON.stringify(spec.appPayload.value.podSpec?.initContainers ?? []);
  const hidden = INIT_CONTAINER_FLAGS.filter(([sign]) => sign.test(initContainers)).map(([, flag]) => flag);
  return [...new Set([...named, ...hidden])];
}

function inAppTerms(message: string, spec: Spec | undefined): string {
  const cause = message
    .replace(/^.*?(denied the request: (validation failed: )?|strict decoding error: )/, "")
    .replace(/\s*\n/g, "; ")
    // Our own variables come first in the KService, so its index is not the App's.
    .replace(/\.env\[\d+\]/g, ".env[*]");
  const named = cause.replaceAll("spec.template.spec.timeoutSeconds", "spec.timeouts.request_timeout");
  if (spec?.appPayload.case === "pod") {
    return named
      .replaceAll("spec.template.spec.", "spec.pod.pod_spec.")
      .replaceAll("spec.template.metadata.", "spec.pod.metadata.");
  }
  return named
    .replaceAll("spec.template.spec.securityContext", "internalApps.podSecurityContext")
    .replaceAll("spec.template.spec.containers[0].securityContext", "internalApps.securityContext")
    .replaceAll("spec.template.spec.containers[0]", "spec.container")
    .replace(/spec\.template\.spec\.(affinity|tolerations)/g, "$1 for spec.extended_resources.gpu_accelerator");
}
