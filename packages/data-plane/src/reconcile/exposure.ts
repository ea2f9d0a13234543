import type { KService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { isFullyRouted } from "../model/status/workload.ts";
import { audienceOf } from "../model/stored/audience.ts";
import {
  awaitedExposure,
  awaitsPublicRoute,
  currentExposure,
  type Exposure,
  exposureFor,
  exposureKeys,
  narrower,
} from "../model/stored/exposure.ts";
import { combined } from "../model/stored/key-patch.ts";
import { FLYTE_APPS_KEYS } from "../model/stored/names.ts";
import { hasRolloutKey } from "../model/stored/rollout-state.ts";
import { firstTime, storedId, tryReadContent } from "../model/stored/stored-app.ts";
import { patchOf, type Step } from "./step.ts";

/** Knative needs a moment. If it has no domain for the app, it never gives a public route. */
const PUBLIC_ROUTE_PATIENCE_MS = 15_000;

function exposureOfSpec(service: KService, settings: Settings): Exposure | undefined {
  const id = storedId(service);
  const content = id && tryReadContent(id, service.metadata);
  return content && exposureFor(audienceOf(content.spec), settings);
}

/** Takes the public route from an app that got it under other settings. Only a write gives one, so replicas never fight. */
export const closePublicRoute: Step = ({ service }, { settings }) => {
  if (currentExposure(service) !== "public") return undefined;
  const wanted = exposureOfSpec(service, settings) ?? exposureFor("members", settings);
  return wanted === "public" ? undefined : patchOf(service, exposureKeys(wanted));
};

/** Widens exposure as a write asked, once no older Revision can get a request. */
export const open: Step = ({ service }, { settings, now }) => {
  const awaited = awaitedExposure(service);
  // After an abort the newest Revision can be an older version's.
  if (!awaited || !isFullyRouted(service) || hasRolloutKey(service)) return undefined;
  // The operator may have changed the settings since.
  const exposure = narrower(awaited, exposureOfSpec(service, settings) ?? "hidden");
  const openedAt = exposure === "public" && settings.baseDomain ? new Date(now).toISOString() : null;
  return patchOf(service, combined(exposureKeys(exposure), { annotations: { [FLYTE_APPS_KEYS.openedAt]: openedAt } }));
};

/** The status is not ACTIVE while a public route is awaited, so that wait must end. */
export const giveUpOnPublicRoute: Step = ({ service }, { now }) => {
  if (!awaitsPublicRoute(service)) return undefined;
  const lookAgainAt =
    (firstTime(service.metadata.annotations?.[FLYTE_APPS_KEYS.openedAt]) ?? 0) + PUBLIC_ROUTE_PATIENCE_MS;
  return now < lookAgainAt ? { lookAgainAt } : patchOf(service, { annotations: { [FLYTE_APPS_KEYS.openedAt]: null } });
};
