import type { KService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { currentRevision } from "../model/status/revision-versions.ts";
import { isFullyRouted, isRouteReady } from "../model/status/workload.ts";
import { audienceOf, narrowerAudience } from "../model/stored/audience.ts";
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
import { servingOf, stateOf } from "../model/stored/rollout-state.ts";
import { firstTime, storedId, tryReadContent } from "../model/stored/stored-app.ts";
import { patchOf, type Step } from "./step.ts";

/** Knative needs a moment. If it has no domain for the app, it never gives a public route. */
const PUBLIC_ROUTE_PATIENCE_MS = 15_000;

/** The widest exposure that all of an app's running code may have. Undefined if its spec cannot be read. */
function allowedExposure(service: KService, settings: Settings): Exposure | undefined {
  const id = storedId(service);
  const spec = id && tryReadContent(id, service.metadata)?.spec;
  return spec && exposureFor(narrowerAudience(audienceOf(spec), servingOf(stateOf(service))?.audience), settings);
}

/** Takes the public route from an app that got it under other settings. Only a write gives one, so replicas never fight. */
export const closePublicRoute: Step = ({ service }, { settings }) => {
  if (currentExposure(service) !== "public") return undefined;
  const allowed = allowedExposure(service, settings) ?? exposureFor("members", settings);
  return allowed === "public" ? undefined : patchOf(service, exposureKeys(allowed, awaitedExposure(service)));
};

/** Widens exposure as a write asked, as far as the code that can get a request allows. */
export const open: Step = ({ service }, { settings, now }) => {
  const awaited = awaitedExposure(service);
  const serving = servingOf(stateOf(service));
  if (
    !awaited ||
    !(serving ? routesOnlyTo(service, [serving.revision, currentRevision(service)]) : isFullyRouted(service))
  )
    return undefined;
  // The operator may have changed the settings since.
  const exposure = narrower(awaited, allowedExposure(service, settings) ?? "hidden");
  // The rest of what was asked waits for the candidate to pass.
  const left = serving && exposure !== awaited ? awaited : undefined;
  if (left && exposure === narrower(exposure, currentExposure(service))) return undefined;
  const openedAt = exposure === "public" && settings.baseDomain ? new Date(now).toISOString() : null;
  return patchOf(
    service,
    combined(exposureKeys(exposure, left), { annotations: { [FLYTE_APPS_KEYS.openedAt]: openedAt } }),
  );
};

function routesOnlyTo(service: KService, revisions: (string | undefined)[]): boolean {
  const traffic = service.status?.traffic ?? [];
  return (
    isRouteReady(service) && traffic.length > 0 && traffic.every(({ revisionName }) => revisions.includes(revisionName))
  );
}

/** The status is not ACTIVE while a public route is awaited, so that wait must end. */
export const giveUpOnPublicRoute: Step = ({ service }, { now }) => {
  if (!awaitsPublicRoute(service)) return undefined;
  const lookAgainAt =
    (firstTime(service.metadata.annotations?.[FLYTE_APPS_KEYS.openedAt]) ?? 0) + PUBLIC_ROUTE_PATIENCE_MS;
  return now < lookAgainAt ? { lookAgainAt } : patchOf(service, { annotations: { [FLYTE_APPS_KEYS.openedAt]: null } });
};
