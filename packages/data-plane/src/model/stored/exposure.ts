import { CLUSTER_LOCAL, KNATIVE, type KService } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import type { MetadataPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";
import { isStopped } from "./stored-app.ts";

/** Who can reach an app from outside the cluster: nobody, callers who log in at the gate, or anyone. */
const EXPOSURES = ["hidden", "gated", "public"] as const;
export type Exposure = (typeof EXPOSURES)[number];

export function narrower(a: Exposure, b: Exposure): Exposure {
  return EXPOSURES.indexOf(a) <= EXPOSURES.indexOf(b) ? a : b;
}

export function wantedExposure(spec: Spec, { gate, requireAllowAnonymous }: Settings): Exposure {
  if (spec.ingress?.private) return "hidden";
  if (spec.securityContext?.allowAnonymous) return "public";
  return gate.enabled ? "gated" : requireAllowAnonymous ? "hidden" : "public";
}

/** What the labels allow now. They act at once on whichever Revision has the traffic. */
export function currentExposure({ metadata }: KService): Exposure {
  const { labels = {} } = metadata;
  if (labels[KNATIVE.visibility] !== CLUSTER_LOCAL) return "public";
  return labels[FLYTE_APPS_KEYS.gated] === "true" && !isStopped(metadata) ? "gated" : "hidden";
}

/** The wider exposure that a write asked for, and that the reconciler has yet to give. */
export function awaitedExposure({ metadata }: KService): Exposure | undefined {
  const awaited = metadata.annotations?.[FLYTE_APPS_KEYS.opening];
  return isStopped(metadata) ? undefined : EXPOSURES.find((exposure) => exposure === awaited);
}

export function exposureKeys(exposure: Exposure, awaited?: Exposure): Required<MetadataPatch> {
  return {
    labels: {
      [KNATIVE.visibility]: exposure === "public" ? null : CLUSTER_LOCAL,
      [FLYTE_APPS_KEYS.gated]: exposure === "gated" ? "true" : null,
    },
    annotations: { [FLYTE_APPS_KEYS.opening]: awaited ?? null, [FLYTE_APPS_KEYS.openedAt]: null },
  };
}

/** A write narrows exposure itself. It only asks for a wider one, since older code may still have the traffic. */
export function keysToward(wanted: Exposure, current: KService): MetadataPatch {
  const exposure = narrower(wanted, currentExposure(current));
  return exposureKeys(exposure, exposure === wanted ? undefined : wanted);
}

/** Whether the app was made public, and Knative has not yet given it a public route. */
export function awaitsPublicRoute({ metadata, status }: KService): boolean {
  const isClusterUrl = /\.svc(\.[^/]*)?$/.test(status?.url ?? "");
  return metadata.annotations?.[FLYTE_APPS_KEYS.openedAt] !== undefined && isClusterUrl;
}
