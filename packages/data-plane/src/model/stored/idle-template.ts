import { KNATIVE, type ObjectMeta, type PodSpec, type RevisionTemplate } from "@flyte-apps/kube";
import { type KeyPatch, patched } from "./key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "./names.ts";

// An idle template cannot run. A stop writes one, and so does a rollout that must end pods. Knative makes a Revision of
// it, and the sweep then deletes the older ones.

/** No node has this resource, so a pod that asks for it never runs. */
const UNAVAILABLE = "flyte.org/stopped";
/** These could hold a device or a volume, send the pod to another scheduler, or need a feature flag that is now off. */
const DROPPED_FIELDS = [
  "volumes",
  "initContainers",
  "schedulerName",
  "runtimeClassName",
  "affinity",
  "tolerations",
  "nodeSelector",
];

/** Whether a template, or a Revision or pod made from it, is idle. */
export function isIdle(object: { metadata?: Pick<ObjectMeta, "labels"> } | undefined): boolean {
  return object?.metadata?.labels?.[FLYTE_KEYS.stopped] === "true";
}

/** The older Revision that keeps serving beside an idle template, after an abort. */
export function sparedBy(object: { metadata?: Pick<ObjectMeta, "annotations"> } | undefined): string | undefined {
  return object?.metadata?.annotations?.[FLYTE_APPS_KEYS.spares];
}

/**
 * What makes a stop's Revision ask for no pod. Stock Knative refuses an initial scale of 0, so there it makes one
 * that stays Pending, and these settings have that removed as soon as Knative allows.
 */
export function stopScaling(zeroInitialScale: boolean): KeyPatch {
  if (zeroInitialScale) return { [KNATIVE.initialScale]: "0" };
  return {
    [KNATIVE.initialScale]: null,
    [KNATIVE.window]: "6s",
    [KNATIVE.progressDeadline]: "2s",
    [KNATIVE.scaleDownDelay]: null,
    [KNATIVE.podRetention]: null,
  };
}

/**
 * Makes an app's template idle, and gives the merge patch that does so. Scaling to zero is not enough: any
 * caller in the cluster could wake the app, and some clusters never scale to zero.
 */
export function idleTemplate({ metadata, spec }: RevisionTemplate, keys: KeyPatch = {}) {
  const labels = { [FLYTE_KEYS.stopped]: "true" };
  const annotations = {
    ...(sparedBy({ metadata }) && { [FLYTE_APPS_KEYS.spares]: null }),
    ...keys,
    [KNATIVE.minScale]: "0",
    [FLYTE_APPS_KEYS.secrets]: null,
  };
  // A policy of the cluster may insist on the image's registry or on a security context.
  const { name, image, securityContext } = spec.containers[0] ?? {};
  const containers = [{ name, image, securityContext, resources: { limits: { [UNAVAILABLE]: "1" } } }];
  const kept = Object.entries(spec).filter(([field]) => !DROPPED_FIELDS.includes(field));
  const template: RevisionTemplate = {
    metadata: { labels: patched(metadata?.labels, labels), annotations: patched(metadata?.annotations, annotations) },
    spec: { ...Object.fromEntries(kept), containers } satisfies PodSpec,
  };
  const dropped = Object.fromEntries(DROPPED_FIELDS.map((field) => [field, null]));
  return { template, patch: { metadata: { labels, annotations }, spec: { ...dropped, containers } } };
}

/** The idle template of a rollout. Its Revision never turns ready, so Knative never sends it traffic. */
export function clearingTemplate(template: RevisionTemplate, spared?: string) {
  return idleTemplate(template, { ...stopScaling(false), ...(spared && { [FLYTE_APPS_KEYS.spares]: spared }) });
}
