import type { KService, RevisionTemplate, StringMap } from "@flyte-apps/kube";
import { CLUSTER_LOCAL, KNATIVE } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import { FLYTE_KEYS } from "../stored/names.ts";
import { MIN_WINDOW_SECONDS } from "../translate/scaling.ts";

/** Keys to set, and with null, to remove, as in a merge patch. */
export type KeyPatch = Record<string, string | null>;

const MAX_ANNOTATION_BYTES = 256 * 1024;
/** Room for the keys that Knative, a stop and a start add later. */
const SPARE_BYTES = 1024;

export const STOPPED_LABELS: KeyPatch = { [FLYTE_KEYS.stopped]: "true", [KNATIVE.visibility]: CLUSTER_LOCAL };

export function runningLabels(isPrivate: boolean): KeyPatch {
  return { [FLYTE_KEYS.stopped]: null, [KNATIVE.visibility]: isPrivate ? CLUSTER_LOCAL : null };
}

/**
 * What makes a template's Revision run no pod. Stock Knative refuses an initial scale of 0, so there the
 * Revision starts one pod, and these settings have it removed as soon as Knative allows, ready or not.
 */
export function stoppedAnnotations(zeroInitialScale: boolean): KeyPatch {
  if (zeroInitialScale) return { [KNATIVE.minScale]: "0", [KNATIVE.initialScale]: "0" };
  return {
    [KNATIVE.minScale]: "0",
    [KNATIVE.initialScale]: null,
    [KNATIVE.window]: `${MIN_WINDOW_SECONDS}s`,
    [KNATIVE.progressDeadline]: "2s",
    [KNATIVE.scaleDownDelay]: null,
    [KNATIVE.podRetention]: null,
  };
}

export function patched(keys: StringMap | undefined, patch: KeyPatch): StringMap {
  return Object.fromEntries(
    Object.entries({ ...keys, ...patch }).filter((entry): entry is [string, string] => entry[1] !== null),
  );
}

export function withAnnotations(template: RevisionTemplate, patch: KeyPatch): RevisionTemplate {
  return {
    ...template,
    metadata: { ...template.metadata, annotations: patched(template.metadata?.annotations, patch) },
  };
}

/** The KService with our keys changed and everyone else's kept. */
export function withKeys(service: KService, labels: KeyPatch, annotations: KeyPatch): KService {
  const { metadata, spec } = service;
  return {
    metadata: {
      ...metadata,
      labels: patched(metadata.labels, labels),
      annotations: patched(metadata.annotations, annotations),
    },
    spec,
  };
}

export function checkSize({ metadata }: KService): void {
  const bytes = Buffer.byteLength(
    Object.entries(metadata.annotations ?? {})
      .flat()
      .join(""),
  );
  if (bytes + SPARE_BYTES > MAX_ANNOTATION_BYTES) {
    throw invalid(
      "spec",
      `is too large: with the metadata it takes ${Math.ceil(bytes / 1024)} KiB in base64, and Kubernetes allows 256 KiB of annotations`,
    );
  }
}
