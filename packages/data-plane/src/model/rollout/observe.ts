import { conditionOf, KNATIVE, type KService, type Revision, type RevisionTemplate } from "@flyte-apps/kube";
import { anyPodFailure, creationFailure, failureOf } from "../status/failure.ts";
import { knownFates } from "../status/fates.ts";
import { newestOf } from "../status/newest-revision.ts";
import { type Cause, lastExitOf } from "../status/pod-health.ts";
import { currentRevision, versionRunBy } from "../status/revision-versions.ts";
import {
  generationOf,
  isFinished,
  isFullyRouted,
  isObserved,
  isRouteReady,
  isServing,
  podsOf,
  revisionNamed,
  shareOf,
  type Workload,
} from "../status/workload.ts";
import { hasRoomForRollout } from "../stored/annotations.ts";
import type { Audience } from "../stored/audience.ts";
import { digestsOf } from "../stored/digests.ts";
import { audienceByLabels } from "../stored/exposure.ts";
import { isIdle, sparedBy } from "../stored/idle-template.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { hasTemplate, templateOf, trafficOf } from "../stored/rollout-layout.ts";
import { hasCandidate, type RolloutState, type Serving, servingOf } from "../stored/rollout-state.ts";
import { isStopped, versionOf } from "../stored/stored-app.ts";

export interface Size {
  ready: number;
  desired: number;
  max: number;
}

/** What the cluster shows of an app, in the terms that a rollout needs. */
export interface Seen {
  now: number;
  uid: string;
  /** A text that marks no earlier template of this app. */
  stamp: string;
  /** The one that marks its present template. */
  templateStamp?: string;
  /** The number of the newest version. */
  newest: number;
  isStopped: boolean;
  /** The serving version: the state's, or where that names none, the one that Knative routes to. */
  serving?: Serving;
  /** `lost` takes proof, as the index may be behind. */
  servingPods: "up" | "ending" | "lost";
  /** The Revision of the newest version's pods. */
  newestRevision?: string;
  /** The Revision of the template that the state asks for, once it is ready. */
  ready?: string;
  /** Why that Revision cannot serve. */
  failure?: Cause;
  /** Why one of its pods cannot, though others may. */
  podFailure?: Cause;
  lastExit?: Cause;
  /** Whether every pod has ended. */
  isCleared: boolean;
  /** Whether Knative's gateways split the traffic as the state asks. */
  isRouted: boolean;
  /** Knative changes no route that names a Revision which is missing or not ready. */
  cannotRoute: boolean;
  servingShare: number;
  sizeOf(revision: string | undefined): Size;
}

/** `audience` is that of the newest version, if the caller has its spec at hand. */
export function observe(workload: Workload, state: RolloutState, now: number, audience?: Audience): Seen {
  const { service, revisions, pods } = workload;
  const { uid = "", resourceVersion } = service.metadata;
  const serving = servingOf(state) ?? servingByKnative(workload, state, audience);
  const route = conditionOf(service, "RoutesReady");
  const cannotRoute = isObserved(service) && route?.status === "False";
  const isMissing = cannotRoute && route?.reason === "RevisionMissing" && !revisionNamed(workload, serving?.revision);
  const isLost = isMissing || (hasCandidate(state) && state.uid !== uid);

  const newest = newestOf(workload);
  const isCurrent = isObserved(service) && hasTemplate(service, templateOf(state));
  const isTakenUp = isCurrent && isLatestOfTemplate(workload);
  const failure = isTakenUp ? failureOf(newest) : isCurrent ? creationFailure(newest) : undefined;
  return {
    now,
    uid,
    stamp: `${new Date(now).toISOString()} ${resourceVersion}`,
    templateStamp: service.spec?.template.metadata?.annotations?.[FLYTE_APPS_KEYS.rolledOutAt],
    newest: versionOf(service),
    isStopped: isStopped(service.metadata),
    serving,
    servingPods: isLost ? "lost" : canServe(workload, serving?.revision) ? "up" : "ending",
    newestRevision: currentRevision(service),
    ready: isTakenUp && newest.name === service.status?.latestReadyRevisionName ? newest.name : undefined,
    failure,
    podFailure: (isTakenUp ? anyPodFailure(newest) : undefined) ?? failure,
    lastExit: isTakenUp ? lastExitOf(newest.live) : undefined,
    isCleared: isTakenUp && revisions.every(isIdle) && pods.every(isFinished),
    isRouted: isRouted(service, state),
    cannotRoute,
    servingShare: shareOf(service, serving?.revision),
    sizeOf(name) {
      const revision = revisionNamed(workload, name);
      const ready = podsOf(workload, name).filter(isServing).length;
      const max = Number(revision?.metadata.annotations?.[KNATIVE.maxScale]) || Number.POSITIVE_INFINITY;
      return { ready, desired: revision?.status?.desiredReplicas ?? ready, max };
    },
  };
}

function servingByKnative(workload: Workload, state: RolloutState, audience?: Audience): Serving | undefined {
  const { service } = workload;
  const [busiest] = service.status?.traffic?.toSorted((a, b) => (b.percent ?? 0) - (a.percent ?? 0)) ?? [];
  const routed = "revision" in state ? state.revision : busiest?.revisionName;
  const revision = canServe(workload, routed) ? routed : undefined;
  const version = revision ? versionRunBy(service, revision) : versionOf(service);
  const fate = knownFates(workload).find((noted) => noted.version === version);
  // While the app is stopped or starting, only a note tells that its newest version has served.
  if ((!revision && fate?.outcome !== "served") || !hasRoomForRollout(service.metadata.annotations)) return undefined;
  return {
    version,
    revision,
    digests: digestsOf(revisionNamed(workload, revision)) ?? fate?.digests,
    audience: (version === versionOf(service) ? audience : undefined) ?? audienceByLabels(service),
  };
}

/** False for a Revision that is gone, or that the sweep is about to take. */
function canServe(workload: Workload, name: string | undefined): boolean {
  const { service, revisions } = workload;
  const endsIt = (stop: Revision | RevisionTemplate | undefined) => isIdle(stop) && sparedBy(stop) !== name;
  if (!name || endsIt(service.spec?.template)) return false;
  const revision = revisionNamed(workload, name);
  // The index may be behind the KService, and that is no reason to skip a trial.
  if (!revision) return conditionOf(service, "RoutesReady")?.status !== "False";
  const isEnded = revisions.some((other) => endsIt(other) && generationOf(other) >= generationOf(revision));
  return !isEnded && !revision.metadata.deletionTimestamp;
}

/** Knative's status can still name an earlier Revision as the latest, though it has observed the new template. */
function isLatestOfTemplate(workload: Workload): boolean {
  const { spec, status } = workload.service;
  const revision = revisionNamed(workload, status?.latestCreatedRevisionName);
  if (!revision || isIdle(revision) !== isIdle(spec?.template)) return false;
  const key = FLYTE_APPS_KEYS.rolledOutAt;
  return revision.metadata.annotations?.[key] === spec?.template.metadata?.annotations?.[key];
}

function isRouted(service: KService, state: RolloutState): boolean {
  const wanted = trafficOf(state, service);
  if (!wanted) return isFullyRouted(service);
  const routed = service.status?.traffic ?? [];
  const isThere = ({ revisionName, percent, tag }: (typeof wanted)[number]) =>
    routed.some((it) => it.revisionName === revisionName && (it.percent ?? 0) === percent && it.tag === tag);
  return isRouteReady(service) && wanted.every(isThere);
}
