// The parts of Kubernetes' and Knative's objects that we read or write. Real objects hold more.

export type StringMap = Record<string, string>;

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: StringMap;
  annotations?: StringMap;
  ownerReferences?: OwnerReference[];
  managedFields?: { operation?: string }[];
}

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

export interface KubeCondition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface EnvVar {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef?: { name: string; key: string; optional?: boolean }; [source: string]: unknown };
}

export interface Probe {
  exec?: { command?: string[] };
  grpc?: { port?: number | string; service?: string };
  httpGet?: {
    port?: number | string;
    path?: string;
    host?: string;
    scheme?: string;
    httpHeaders?: { name: string; value?: string }[];
  };
  tcpSocket?: { port?: number | string; host?: string };
  initialDelaySeconds?: number;
  periodSeconds?: number;
  timeoutSeconds?: number;
  successThreshold?: number;
  failureThreshold?: number;
}

/** A container's or a pod's. */
export interface SecurityContext {
  capabilities?: { add?: string[]; drop?: string[] };
  [field: string]: unknown;
}

export interface ContainerPort {
  containerPort?: number;
  name?: string;
  protocol?: string;
}

export interface PodContainer {
  name?: string;
  image?: string;
  command?: string[];
  args?: string[];
  workingDir?: string;
  env?: EnvVar[];
  ports?: ContainerPort[];
  resources?: { requests?: StringMap; limits?: StringMap };
  volumeMounts?: { name: string; mountPath: string; subPath?: string; readOnly?: boolean }[];
  startupProbe?: Probe;
  readinessProbe?: Probe;
  livenessProbe?: Probe;
  securityContext?: SecurityContext;
  [field: string]: unknown;
}

export interface Volume {
  name: string;
  secret?: { secretName: string; items?: { key: string; path: string }[]; optional?: boolean };
  emptyDir?: { medium?: string; sizeLimit?: string };
  persistentVolumeClaim?: { claimName: string; readOnly?: boolean };
  [source: string]: unknown;
}

export interface NodeRequirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface PodSpec {
  containers: PodContainer[];
  initContainers?: PodContainer[];
  volumes?: Volume[];
  securityContext?: SecurityContext;
  serviceAccountName?: string;
  imagePullSecrets?: { name?: string }[];
  enableServiceLinks?: boolean;
  tolerations?: object[];
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        nodeSelectorTerms?: { matchExpressions?: NodeRequirement[] }[];
      };
    };
  };
  // These are Knative's additions to a Revision's pod spec.
  timeoutSeconds?: number;
  responseStartTimeoutSeconds?: number;
  containerConcurrency?: number;
  [field: string]: unknown;
}

export interface RevisionTemplate {
  metadata?: { labels?: StringMap; annotations?: StringMap };
  spec: PodSpec;
}

export interface TrafficTarget {
  revisionName?: string;
  percent?: number;
  latestRevision?: boolean;
  /** Gives the Revision a host of its own. */
  tag?: string;
  /** In a status, that host's URL. */
  url?: string;
}

export interface KService extends KubeObject {
  spec?: { template: RevisionTemplate; traffic?: TrafficTarget[] };
  status?: {
    observedGeneration?: number;
    conditions?: KubeCondition[];
    latestCreatedRevisionName?: string;
    latestReadyRevisionName?: string;
    traffic?: TrafficTarget[];
    url?: string;
    address?: { url?: string };
  };
}

export interface Revision extends KubeObject {
  spec?: PodSpec;
  status?: {
    conditions?: KubeCondition[];
    actualReplicas?: number;
    desiredReplicas?: number;
    /** Each digest is a whole reference, as in `registry/image@sha256:...`, or missing where no tag is resolved. */
    containerStatuses?: { imageDigest?: string }[];
    initContainerStatuses?: { imageDigest?: string }[];
  };
}

export interface Termination {
  exitCode: number;
  reason?: string;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
  containerID?: string;
}

export interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: Termination;
}

export interface ContainerStatus {
  name: string;
  ready: boolean;
  restartCount: number;
  image?: string;
  imageID?: string;
  /** Of the current run, or of the last while it waits to restart. */
  containerID?: string;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec?: PodSpec;
  status?: {
    phase?: string;
    podIPs?: { ip: string }[];
    /** Such as Evicted. */
    reason?: string;
    message?: string;
    conditions?: KubeCondition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface KubeEvent extends KubeObject {
  involvedObject: { kind?: string; name?: string; namespace?: string; uid?: string; fieldPath?: string };
  reason?: string;
  message?: string;
  type?: string;
  firstTimestamp?: string;
  lastTimestamp?: string;
}

export interface ControllerRevision extends KubeObject {
  revision: number;
  data: { labels?: StringMap; annotations?: StringMap };
}

export interface KubeSecret extends KubeObject {
  type?: string;
  /** In base64. */
  data?: StringMap;
}

/** Tells an object from all others of its kind in the cluster. */
export function objectKey({ namespace, name }: Pick<ObjectMeta, "namespace" | "name">): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function conditionOf(
  object: { status?: { conditions?: KubeCondition[] } } | undefined,
  type: string,
): KubeCondition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** Knative sends requests to the container that has a port. */
export function servingContainerOf(spec: PodSpec | undefined): PodContainer | undefined {
  return spec?.containers.find(({ ports }) => ports?.length) ?? spec?.containers[0];
}
