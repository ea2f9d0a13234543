import { type PodContainer, type PodSpec, QUEUE_PROXY, type RevisionTemplate, type StringMap } from "@flyte-apps/kube";
import { sizeOf } from "@flyte-apps/kube/quantity";

/** Whole numbers, so that sums are exact. Memory is in bytes. */
export interface Size {
  milliCpu: number;
  memory: number;
  gpus: number;
}

export const DIMENSIONS = ["milliCpu", "memory", "gpus"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export const NOTHING: Size = { milliCpu: 0, memory: 0, gpus: 0 };

/** The devices that `gpu` can stand for in a spec. */
export const GPU_RESOURCES = [
  "nvidia.com/gpu",
  "amd.com/gpu",
  "google.com/tpu",
  "aws.amazon.com/neuron",
  "habana.ai/gaudi",
];

/** A template can set what Knative's sidecar requests. */
export const SIDECAR_REQUESTS = {
  cpu: "queue.sidecar.serving.knative.dev/cpu-resource-request",
  memory: "queue.sidecar.serving.knative.dev/memory-resource-request",
};
const STOCK_SIDECAR_CPU = "25m";

function sizeBy(amountOf: (dimension: Dimension) => number): Size {
  return { milliCpu: amountOf("milliCpu"), memory: amountOf("memory"), gpus: amountOf("gpus") };
}

export function sum(sizes: Size[]): Size {
  return sizeBy((dimension) => sizes.reduce((total, size) => total + size[dimension], 0));
}

/** The larger of each resource. */
export function larger(a: Size, b: Size): Size {
  return sizeBy((dimension) => Math.max(a[dimension], b[dimension]));
}

export function times(size: Size, count: number): Size {
  return sizeBy((dimension) => size[dimension] * count);
}

/** What Kubernetes counts for a pod. `defaults` are the requests of a container that names none. */
function podSize(spec: PodSpec, defaults: StringMap): Size {
  const sizeOfContainer = (container: PodContainer) => sizeOfRequests({ ...defaults, ...requestsOf(container) });
  // Init containers run one at a time, beside the earlier ones that stay as sidecars.
  let sidecars = NOTHING;
  let whileStarting = NOTHING;
  for (const container of spec.initContainers ?? []) {
    const running = sum([sidecars, sizeOfContainer(container)]);
    whileStarting = larger(whileStarting, running);
    if (container.restartPolicy === "Always") sidecars = running;
  }
  const whileServing = sum([sidecars, ...spec.containers.map(sizeOfContainer)]);
  return sum([larger(whileStarting, whileServing), sizeOfRequests((spec.overhead as StringMap | undefined) ?? {})]);
}

/** The size of a pod, or of those that a template makes. Where Knative's sidecar is not in it yet, it is a stock one. */
export function replicaSize({ metadata, spec }: RevisionTemplate, defaults: StringMap): Size {
  if (spec.containers.some(({ name }) => name === QUEUE_PROXY)) return podSize(spec, defaults);
  const { [SIDECAR_REQUESTS.cpu]: cpu = STOCK_SIDECAR_CPU, [SIDECAR_REQUESTS.memory]: memory } =
    metadata?.annotations ?? {};
  const sidecar = { name: QUEUE_PROXY, resources: { requests: { cpu, ...(memory && { memory }) } } };
  return podSize({ ...spec, containers: [...spec.containers, sidecar] }, defaults);
}

/** Kubernetes takes a limit for the request that is left out. */
export function requestsOf({ resources }: PodContainer): StringMap {
  return { ...resources?.limits, ...resources?.requests };
}

function sizeOfRequests(requests: StringMap): Size {
  const amountOf = (name: string) => sizeOf(requests[name] ?? "0") || 0;
  return {
    milliCpu: Math.round(amountOf("cpu") * 1000),
    memory: Math.round(amountOf("memory")),
    gpus: GPU_RESOURCES.reduce((total, name) => total + amountOf(name), 0),
  };
}
