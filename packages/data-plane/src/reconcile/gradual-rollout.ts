import { conditionOf } from "@flyte-apps/kube";
import { isObserved } from "../model/status/workload.ts";
import { isIdle } from "../model/stored/idle-template.ts";
import { FLYTE_APPS_KEYS } from "../model/stored/names.ts";
import { trafficOf } from "../model/stored/rollout-layout.ts";
import { stateOf } from "../model/stored/rollout-state.ts";
import { patchOf, type Step } from "./step.ts";

// With `rollout-duration` set, Knative moves traffic to a new Revision by steps. Around a stop, the Revision that it
// moves from is deleted or cannot run, and requests to it fail. Knative does this only for traffic that follows the
// latest Revision, so naming the new one for a moment ends it.

export const pinTraffic: Step = ({ service, revisions }) => {
  const { traffic = [], latestReadyRevisionName: revisionName } = service.status ?? {};
  const following = traffic.filter(({ latestRevision }) => latestRevision);
  if (following.length < 2 || !revisionName || service.metadata.annotations?.[FLYTE_APPS_KEYS.pinned]) return undefined;
  // A rollout of ours has just named Revisions, which ends it too.
  if (trafficOf(stateOf(service), service)) return undefined;
  const canServe = (name: string | undefined) =>
    revisions.some(
      (revision) => revision.metadata.name === name && !isIdle(revision) && !revision.metadata.deletionTimestamp,
    );
  if (following.every((target) => target.revisionName === revisionName || canServe(target.revisionName)))
    return undefined;
  return patchOf(
    service,
    { annotations: { [FLYTE_APPS_KEYS.pinned]: "true" } },
    { traffic: [{ revisionName, percent: 100 }] },
  );
};

export const unpinTraffic: Step = ({ service }) => {
  if (!service.metadata.annotations?.[FLYTE_APPS_KEYS.pinned]) return undefined;
  const isStillPinned = service.spec?.traffic?.some(({ revisionName }) => revisionName);
  const route = conditionOf(service, "RoutesReady");
  const hasSettled =
    isObserved(service) &&
    route?.status !== "Unknown" &&
    service.status?.traffic?.every(({ latestRevision }) => !latestRevision);
  if (isStillPinned && !hasSettled) return undefined;
  return patchOf(
    service,
    { annotations: { [FLYTE_APPS_KEYS.pinned]: null } },
    isStillPinned ? { traffic: null } : undefined,
  );
};
