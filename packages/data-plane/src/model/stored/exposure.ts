import { CLUSTER_LOCAL, KNATIVE, type KService } from "@flyte-apps/kube";
import type { Settings } from "../../config.ts";
import type { Audience } from "./audience.ts";
import type { MetadataPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";
import { isStopped } from "./stored-app.ts";

/**
 * How an app is reached from outside the cluster, narrowest first. A `hidden` one is not. A `gated` one is reached
 * through the gate with a login, and an `open` one through it without. Only a `public` one has a route at Knative's
 * public gateway.
 */
const EXPOSURES = ["hidden", "gated", "open", "public"] as const;
export type Exposure = (typeof EXPOSURES)[number];

export function narrower(a: Exposure, b: Exposure): Exposure {
  return EXPOSURES.indexOf(a) <= EXPOSURES.indexOf(b) ? a : b;
}

/** The value of the gate's label for each exposure that has one. */
const GATE_LABELS: Partial<Record<Exposure, string>> = { gated: "true", open: "open" };

export function exposureFor(audience: Audience, { publicRoutes }: Settings): Exposure {
  if (audience === "cluster") return "hidden";
  if (audience === "members") return publicRoutes === "all" ? "public" : "gated";
  return publicRoutes === "none" ? "open" : "public";
}

/** An app that is reached through the gate has no URL while the gate is off. */
export function givesUrl(exposure: Exposure, { gate }: Settings): boolean {
  return exposure === "public" || (exposure !== "hidden" && gate.enabled);
}

/** What the labels allow now. They act at once on whichever Revision has the traffic. */
export function currentExposure({ metadata }: KService): Exposure {
  const { labels = {} } = metadata;
  if (labels[KNATIVE.visibility] !== CLUSTER_LOCAL) return "public";
  if (isStopped(metadata)) return "hidden";
  return EXPOSURES.find((exposure) => GATE_LABELS[exposure] === labels[FLYTE_APPS_KEYS.gated]) ?? "hidden";
}

/** The widest audience that the labels allow, for code whose spec is not at hand. */
export function audienceByLabels(service: KService): Audience {
  return ({ hidden: "cluster", gated: "members", open: "anyone", public: "anyone" } as const)[currentExposure(service)];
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
      [FLYTE_APPS_KEYS.gated]: GATE_LABELS[exposure] ?? null,
    },
    annotations: { [FLYTE_APPS_KEYS.opening]: awaited ?? null, [FLYTE_APPS_KEYS.openedAt]: null },
  };
}

/** A write narrows exposure itself. It only asks for a wider one, since older code may still have the traffic. */
export function keysToward(wanted: Exposure, current: KService): MetadataPatch {
  const exposure = narrower(wanted, currentExposure(current));
  return exposureKeys(exposure, exposure === wanted ? undefined : wanted);
}

/** Whether the app has this exposure, or has been promised it. */
export function isHeadingFor(wanted: Exposure, service: KService): boolean {
  return (awaitedExposure(service) ?? currentExposure(service)) === wanted;
}

/** Whether the app was made public, and Knative has not yet given it a public route. */
export function awaitsPublicRoute({ metadata, status }: KService): boolean {
  const isClusterUrl = /\.svc(\.[^/]*)?$/.test(status?.url ?? "");
  return metadata.annotations?.[FLYTE_APPS_KEYS.openedAt] !== undefined && isClusterUrl;
}
