import { KNATIVE, type PodContainer, type PodSpec, QUEUE_PROXY } from "@flyte-apps/kube";
import { requestsOf, SIDECAR_REQUESTS } from "./size.ts";

/** The annotations of a template that bear on its use of a quota. */
export const SIZING_ANNOTATIONS = [KNATIVE.minScale, ...Object.values(SIDECAR_REQUESTS)];

const MAX_SHARED = 2000;
const shared = new Map<string, PodSpec>();

/**
 * As much of a pod's spec as gives its size. Few sizes are in use, so equal results are one object, and the index
 * pays only for a reference to it.
 */
export function requestsOnly({ containers, initContainers, overhead }: PodSpec): PodSpec {
  const spec = { containers: containers.map(trim), initContainers: initContainers?.map(trim), overhead };
  const key = JSON.stringify(spec);
  const known = shared.get(key);
  if (known) return known;
  if (shared.size === MAX_SHARED) shared.clear();
  shared.set(key, spec);
  return spec;
}

function trim(container: PodContainer): PodContainer {
  const { name, restartPolicy } = container;
  return { ...(name === QUEUE_PROXY && { name }), restartPolicy, resources: { requests: requestsOf(container) } };
}
