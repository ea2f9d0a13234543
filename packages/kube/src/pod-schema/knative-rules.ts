// Where a Revision's pod spec differs from Kubernetes' own, whatever Knative's feature flags say.

export interface TypeRules {
  /** Knative has only these of Kubernetes' fields. */
  only?: string[];
  /** Knative's own fields, with their types. */
  added?: Record<string, string>;
  /** Kubernetes' schema requires these, but they may be left out. */
  optional?: string[];
  required?: string[];
  /** Exactly one of these must be set. */
  oneOf?: string[];
  /** Knative's CRD leaves what is inside these open, so it drops an unknown field there and does not refuse it. */
  open?: string[];
  choices?: Record<string, (string | boolean)[]>;
  /** These hold numbers from 0 to 2^31 - 1. */
  natural?: string[];
}

const words = (text: string) => text.trim().split(/\s+/);

const PULL_POLICIES = words("Always IfNotPresent Never");
const OPEN_POD_FIELDS = words(
  "affinity dnsConfig hostAliases initContainers securityContext tolerations topologySpreadConstraints",
);
const OPEN_VOLUMES = words("csi emptyDir ephemeral hostPath image persistentVolumeClaim");
const VOLUMES = [...words("configMap projected secret"), ...OPEN_VOLUMES];
const PROJECTIONS = words("configMap downwardAPI secret serviceAccountToken");
const FIELD_REFS = words("fieldRef resourceFieldRef");
const ENV_SOURCES = [...words("configMapKeyRef secretKeyRef"), ...FIELD_REFS];
const PROBE_NUMBERS = words("failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds");

export const PROBE_HANDLERS = ["exec", "grpc", "httpGet", "tcpSocket"] as const;

export const KNATIVE_RULES: Record<string, TypeRules> = {
  PodSpec: {
    only: OPEN_POD_FIELDS.concat(
      words(`
      automountServiceAccountToken containers dnsPolicy enableServiceLinks hostIPC hostNetwork hostPID imagePullSecrets
      nodeSelector priorityClassName runtimeClassName schedulerName serviceAccountName shareProcessNamespace volumes`),
    ),
    added: {
      containerConcurrency: "int64",
      idleTimeoutSeconds: "int64",
      responseStartTimeoutSeconds: "int64",
      timeoutSeconds: "int64",
    },
    open: OPEN_POD_FIELDS,
    natural: ["containerConcurrency"],
  },
  PodSecurityContext: {
    only: words("fsGroup runAsGroup runAsNonRoot runAsUser seccompProfile supplementalGroups"),
    natural: words("fsGroup runAsGroup runAsUser supplementalGroups"),
  },
  NodeSelector: { optional: ["nodeSelectorTerms"] },
  PreferredSchedulingTerm: { optional: ["preference"] },

  Container: {
    only: words(`
      args command env envFrom image imagePullPolicy livenessProbe name ports readinessProbe resources securityContext
      startupProbe terminationMessagePath terminationMessagePolicy volumeMounts workingDir`),
    optional: ["name"],
    choices: { imagePullPolicy: PULL_POLICIES, terminationMessagePolicy: words("File FallbackToLogsOnError") },
  },
  ContainerPort: { only: words("containerPort name protocol"), optional: ["containerPort"] },
  EnvFromSource: { oneOf: words("configMapRef secretRef") },
  ConfigMapEnvSource: { required: ["name"] },
  SecretEnvSource: { required: ["name"] },
  ConfigMapKeySelector: { required: ["name"] },
  SecretKeySelector: { required: ["name"] },
  EnvVarSource: { only: ENV_SOURCES, oneOf: ENV_SOURCES, open: FIELD_REFS },
  ResourceRequirements: { only: words("limits requests") },
  SecurityContext: {
    only: words(`
      allowPrivilegeEscalation capabilities privileged readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser
      seccompProfile`),
    choices: { privileged: [false] },
    natural: words("runAsGroup runAsUser"),
  },
  SeccompProfile: { choices: { type: words("Localhost RuntimeDefault Unconfined") } },

  Probe: { only: [...PROBE_HANDLERS, ...PROBE_NUMBERS], natural: PROBE_NUMBERS },
  ExecAction: { required: ["command"] },
  GRPCAction: { optional: ["port"] },
  HTTPGetAction: { optional: ["port"], choices: { scheme: words("HTTP HTTPS") } },
  HTTPHeader: { optional: ["value"] },
  TCPSocketAction: { optional: ["port"] },

  Volume: { only: ["name", ...VOLUMES], oneOf: VOLUMES, open: OPEN_VOLUMES },
  VolumeMount: {
    only: words("mountPath mountPropagation name readOnly subPath"),
    choices: { mountPropagation: words("None HostToContainer") },
  },
  VolumeProjection: { only: PROJECTIONS, oneOf: PROJECTIONS },
  ConfigMapVolumeSource: { required: ["name"] },
  SecretVolumeSource: { required: ["secretName"] },
  ProjectedVolumeSource: { required: ["sources"] },
  ConfigMapProjection: { required: ["name"] },
  SecretProjection: { required: ["name"] },
  DownwardAPIVolumeFile: { oneOf: FIELD_REFS },
  EmptyDirVolumeSource: { choices: { medium: ["Memory"] } },
  ImageVolumeSource: { required: ["reference"], choices: { pullPolicy: PULL_POLICIES } },
};
