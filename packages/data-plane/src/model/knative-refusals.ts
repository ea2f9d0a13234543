// Reads the words in which Knative's webhook refuses a KService. They are all that tells one cause from another.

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
  [forbidden(String.raw`containers\[\d+\]\.(startup|readiness|liveness)Probe`), "multi-container-probing"],
  [/multi-container is off/, "multi-container"],
];

function forbidden(path: string): RegExp {
  return new RegExp(String.raw`must not set the field\(s\): .*${path}\b`);
}

/** The feature flags that a refusal says are off. */
export function flagsNamedBy(refusal: string): string[] {
  return FEATURE_FLAGS.filter(([sign]) => sign.test(refusal)).map(([, flag]) => flag);
}

/** What the cluster's settings allow less of, by the sign that each is exceeded. */
export const LIMIT_SIGNS = {
  timeout: /<= \d+: \S*timeoutSeconds/,
  zeroInitialScale: /initial-scale=0 not allowed/,
  maxScale: /(<= \d+|\(unlimited\).*): \S*max-scale/,
  concurrency: /<= \d+: \S*containerConcurrency/,
};

/** In a dry run Knative also tries the pod of a KService that it accepts. This is why Kubernetes forbade it. */
export function podRefusalIn(refusal: string): string | undefined {
  return /dry run failed with pods "[^"]*" is forbidden: (.*?)(: spec\.template)?$/s.exec(refusal)?.[1];
}

export function violatesPodSecurity(refusal: string): boolean {
  return refusal.includes("violates PodSecurity");
}
