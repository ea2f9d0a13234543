import { createHash, randomBytes } from "node:crypto";
import {
  FLOOR_MARK,
  KINDS,
  KNATIVE,
  type KService,
  type KubeObject,
  type OwnerReference,
  type Pod,
  type PodContainer,
  type PodSpec,
  type Probe,
  type Revision,
} from "@flyte-apps/kube";
import { sameJson } from "../json.ts";
import { fitsNode } from "./scheduling.ts";

const DEFAULT_PORT = 8080;
/** An annotation that asks the kubelet to end a pod's process but keep the pod, and so its log. */
export const RETIRED = "local-cluster.flyte.org/retired";

export function revisionName(service: string, generation: number): string {
  const suffix = `-${String(generation).padStart(5, "0")}`;
  if (service.length + suffix.length <= 63) return service + suffix;
  const hash = createHash("sha256").update(service).digest("hex").slice(0, 12);
  return service.slice(0, 63 - hash.length - suffix.length) + hash + suffix;
}

export function generationOf(object: KubeObject): number {
  return Number(object.metadata.labels?.[KNATIVE.generation]);
}

/** The Revision takes the KService's generation as its number, so numbers keep growing across restarts. */
export function buildRevision(service: KService, generation = service.metadata.generation ?? 1): Revision {
  const { name, uid = "" } = service.metadata;
  const template = service.spec?.template;
  return {
    metadata: {
      name: revisionName(name, generation),
      labels: {
        ...template?.metadata?.labels,
        [KNATIVE.service]: name,
        [KNATIVE.serviceUid]: uid,
        [KNATIVE.generation]: String(generation),
      },
      annotations: template?.metadata?.annotations,
      ownerReferences: [ownedBy("services", service)],
    },
    spec: template?.spec,
  };
}

export function hasTemplateOf(revision: Revision, service: KService): boolean {
  // A Revision's minimum can be raised after it was made, which does not make it another template's.
  const ignored = revision.metadata.annotations?.[FLOOR_MARK] && { [FLOOR_MARK]: "", [KNATIVE.minScale]: "" };
  const content = ({ metadata, spec }: Revision) => [metadata.labels, { ...metadata.annotations, ...ignored }, spec];
  return sameJson(content(revision), content(buildRevision(service, generationOf(revision))));
}

/** Knative sends requests to the container that has a port. */
export function declaredPort(container: PodContainer): number {
  return container.ports?.[0]?.containerPort || DEFAULT_PORT;
}

export function buildPod(revision: Revision, nodeName: string): Pod {
  const { name, labels, annotations } = revision.metadata;
  // Only what the kubelet here or Pod Security admission reads: the rest of a Revision's spec need not be valid in a pod.
  const spec: PodSpec = {
    nodeName: fitsNode(revision.spec) ? nodeName : undefined,
    volumes: revision.spec?.volumes,
    serviceAccountName: revision.spec?.serviceAccountName,
    securityContext: revision.spec?.securityContext,
    containers: (revision.spec?.containers ?? []).map((container, i) => ({
      ...container,
      name: container.name || (i === 0 ? "user-container" : `user-container-${i}`),
      startupProbe: completeProbe(container.startupProbe, container),
      readinessProbe: completeProbe(container.readinessProbe, container),
      livenessProbe: completeProbe(container.livenessProbe, container),
    })),
  };
  return {
    metadata: {
      name: `${name}-deployment-${randomBytes(4).toString("hex")}`,
      labels: { ...labels, [KNATIVE.revision]: name },
      annotations,
      ownerReferences: [ownedBy("revisions", revision)],
    },
    spec,
  };
}

/** Knative lets a probe leave out its port, or even its action. Kubernetes does not. */
function completeProbe(probe: Probe | undefined, container: PodContainer): Probe | undefined {
  if (!probe) return undefined;
  const { httpGet, tcpSocket, grpc, exec, ...timing } = probe;
  const port = (httpGet ?? tcpSocket ?? grpc)?.port || declaredPort(container);
  if (exec) return { ...timing, exec };
  // No HTTP/2 is spoken here, so a gRPC probe only connects.
  return httpGet ? { ...timing, httpGet: { ...httpGet, port } } : { ...timing, tcpSocket: { port } };
}

export function isRetired(pod: Pod): boolean {
  return pod.metadata.annotations?.[RETIRED] !== undefined;
}

export function ownerUid(object: KubeObject): string | undefined {
  return object.metadata.ownerReferences?.[0]?.uid;
}

export function ownedBy(resource: keyof typeof KINDS, { metadata: { name, uid = "" } }: KubeObject): OwnerReference {
  return { ...KINDS[resource], name, uid };
}
