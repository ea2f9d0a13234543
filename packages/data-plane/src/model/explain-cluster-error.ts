import { Code, ConnectError } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { unavailable } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";

const MAX_MESSAGE = 1500;

/** Knative's feature flags, by the sign that each is off. */
const FEATURE_FLAGS: [RegExp, string][] = [
  ...[
    "affinity",
    "dnsConfig",
    "dnsPolicy",
    "hostAliases",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "nodeSelector",
    "priorityClassName",
    "runtimeClassName",
    "schedulerName",
    "securityContext",
    "shareProcessNamespace",
    "tolerations",
    "topologySpreadConstraints",
  ].map((field): [RegExp, string] => [
    forbidden(String.raw`template\.spec\.${field}`),
    `kubernetes.podspec-${field.toLowerCase()}`,
  ]),
  ...["emptyDir", "hostPath", "csi", "ephemeral", "image"].map((source): [RegExp, string] => [
    forbidden(String.raw`volumes\[\d+\]\.${source}`),
    `kubernetes.podspec-volumes-${source.toLowerCase()}`,
  ]),
  [forbidden("initContainers"), "kubernetes.podspec-init-containers"],
  [forbidden(String.raw`valueFrom\.(fieldRef|resourceFieldRef)`), "kubernetes.podspec-fieldref"],
  [forbidden("mountPropagation"), "kubernetes.podspec-volumes-mount-propagation"],
  [forbidden(String.raw`capabilities\.add`), "kubernetes.containerspec-addcapabilities"],
  [forbidden("persistentVolumeClaim"), "kubernetes.podspec-persistent-volume-claim"],
  [/Persistent volume write support is disabled/, "kubernetes.podspec-persistent-volume-write"],
  [/multi-container is off/, "multi-container"],
];

const LIMITS: [RegExp, string][] = [
  [
    /<= \d+: \S*timeoutSeconds/,
    "Knative allows no request timeout this long: lower spec.timeouts.request_timeout, or raise max-revision-timeout-seconds in its config-defaults ConfigMap",
  ],
  [/initial-scale=0 not allowed/, "set allow-zero-initial-scale to true in Knative's config-autoscaler ConfigMap"],
  [
    /(<= \d+|\(unlimited\).*): \S*max-scale/,
    "Knative allows fewer replicas: set a lower spec.autoscaling.replicas.max, or raise max-scale-limit in its config-autoscaler ConfigMap",
  ],
];

function forbidden(path: string): RegExp {
  return new RegExp(String.raw`must not set the field\(s\): .*${path}\b`);
}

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

  const cause = inAppTerms(message, spec);
  const flags = FEATURE_FLAGS.filter(([sign]) => sign.test(message)).map(([, flag]) => flag);
  const fixes = LIMITS.filter(([sign]) => sign.test(message)).map(([, fix]) => fix);
  if (flags.length > 0) fixes.push(`set ${flags.join(" and ")} to enabled in Knative's config-features ConfigMap`);
  if (fixes.length > 0) return needsSetting(`${fixes.join("; ")} (${cause})`);
  return new ConnectError(`the cluster refused the app: ${cause}`, Code.InvalidArgument, undefined, undefined, error);
}

function inAppTerms(message: string, spec: Spec | undefined): string {
  const cause = message
    .replace(/^.*?(denied the request: (validation failed: )?|strict decoding error: )/, "")
    .replace(/\s*\n/g, "; ");
  const named = cause.replaceAll("spec.template.spec.timeoutSeconds", "spec.timeouts.request_timeout");
  if (spec?.appPayload.case === "pod") {
    return named
      .replaceAll("spec.template.spec.", "spec.pod.pod_spec.")
      .replaceAll("spec.template.metadata.", "spec.pod.metadata.");
  }
  return named
    .replaceAll("spec.template.spec.containers[0]", "spec.container")
    .replace(/spec\.template\.spec\.(affinity|tolerations)/g, "$1 for spec.extended_resources.gpu_accelerator");
}
