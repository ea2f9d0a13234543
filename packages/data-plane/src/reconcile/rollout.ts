import { conditionOf, type KService } from "@flyte-apps/kube";
import { abort, advance, giveUp, type Move, patchFor } from "../model/rollout/moves.ts";
import { anyPodFailure, creationFailure, failureOf } from "../model/status/failure.ts";
import { newestOf } from "../model/status/newest-revision.ts";
import {
  isFinished,
  isFullyRouted,
  isObserved,
  revisionNamed,
  shareOf,
  type Workload,
} from "../model/status/workload.ts";
import { pinnedDigests } from "../model/stored/digests.ts";
import { FLYTE_APPS_KEYS } from "../model/stored/names.ts";
import { isPlain } from "../model/stored/rollout-policy.ts";
import {
  isAborted,
  type RolloutState,
  rolloutKeys,
  rolloutOf,
  routesTo,
  storedRollout,
  trafficOf,
} from "../model/stored/rollout-state.ts";
import { isOfStop } from "../model/stored/stop-template.ts";
import { versionOf } from "../model/stored/stored-app.ts";
import { judgeStep } from "./canary.ts";
import { moveOf, type Outcome, patchOf, type Step, type StepContext } from "./step.ts";

type PhaseStep = (workload: Workload, state: RolloutState, context: StepContext) => Outcome | undefined;

/** Forgets a rollout whose KService another service has written, and hands back the traffic that it still holds. */
export const dropOvertakenRollout: Step = ({ service }) => {
  const state = storedRollout(service);
  if (!state || rolloutOf(service)) return undefined;
  // Whose code the newest Revision has is no longer known, so it is not opened.
  const annotations = { ...rolloutKeys(undefined), [FLYTE_APPS_KEYS.opening]: null };
  return patchOf(
    service,
    { annotations },
    routesTo(service, state.ending ?? state.old?.revision) ? { traffic: null } : undefined,
  );
};

export const moveRollout: Step = (workload, context) => {
  const state = rolloutOf(workload.service);
  if (!state) return undefined;
  const move = afterLossOfOld(workload, state, context.now) ?? afterFailure(workload, state, context.now);
  return move ? moveOf(workload.service, move) : PHASES[state.phase](workload, state, context);
};

const PHASES: Record<RolloutState["phase"], PhaseStep> = {
  clearing(workload, state, { now }) {
    if (!isCleared(workload)) return undefined;
    const { service } = workload;
    // With nothing to go back to, the rest is a plain deploy.
    const annotations = rolloutKeys(state.old && { ...state, phase: "starting", ending: undefined });
    const orElse = (reason: string) =>
      patchFor(service, abort(workload, state, { message: `It cannot be started: ${reason}.` }, now));
    return {
      write: { run: { service, version: versionOf(service), digests: pinnedDigests(service), annotations, orElse } },
    };
  },

  starting(workload, state) {
    const { service } = workload;
    const { latestCreatedRevisionName: revision, latestReadyRevisionName } = service.status ?? {};
    if (!isTakenUp(workload) || revision !== latestReadyRevisionName) return undefined;
    const ready = { ...state, revision };
    return moveOf(service, state.policy.hold ? { state: { ...ready, phase: "preview" } } : advance(ready));
  },

  preview: ({ service }, state, { now }) => (state.since ? undefined : onceRouted(service, { ...state, since: now })),

  canary(workload, state, context) {
    if (state.since) return judgeStep(workload, state, context);
    const note = context.hasFigures ? undefined : ({ kind: "noSource", at: context.now } as const);
    return onceRouted(workload.service, { ...state, since: context.now, note });
  },

  finishing: ({ service }) =>
    isFullyRouted(service) ? patchOf(service, { annotations: rolloutKeys(undefined) }) : undefined,

  aborting(workload, state) {
    const { service } = workload;
    const { old } = state;
    if (old?.revision) {
      const cannotRoute = isObserved(service) && conditionOf(service, "RoutesReady")?.status === "False";
      const isBack = isRouted(service, state) || (cannotRoute && shareOf(service, old.revision) === 100);
      return isBack ? moveOf(service, { state: { ...state, phase: "aborted" }, endsPods: true }) : undefined;
    }
    if (!old?.version) return moveOf(service, giveUp(state, "it is not known which version that was"));
    if (!isCleared(workload)) return undefined;
    const annotations = rolloutKeys({ ...state, phase: "restoring", ending: undefined });
    const orElse = (reason: string) => patchFor(service, giveUp(state, reason));
    return { write: { run: { service, version: old.version, digests: old.digests, annotations, orElse } } };
  },

  restoring({ service }, state) {
    if (!state.old || !isFullyRouted(service)) return undefined;
    const old = { ...state.old, revision: service.status?.latestCreatedRevisionName };
    return moveOf(service, { state: { ...state, phase: "aborted", uid: service.metadata.uid ?? "", old } });
  },

  aborted: () => undefined,
};

/** One bad pod is enough while a version is on trial. With no policy, a failure is only told, as after any deploy. */
function afterFailure(workload: Workload, state: RolloutState, now: number): Move | undefined {
  const isOnTrial = ["starting", "preview", "canary"].includes(state.phase) && !isPlain(state.policy);
  if (!isOnTrial || !isObserved(workload.service)) return undefined;
  const newest = newestOf(workload);
  const failure = isTakenUp(workload) ? (anyPodFailure(newest) ?? failureOf(newest)) : creationFailure(newest);
  return failure && abort(workload, state, failure, now);
}

/** Someone may delete the old Revision, and neither a backup nor the folder of `dev` holds it. */
function afterLossOfOld(workload: Workload, state: RolloutState, now: number): Move | undefined {
  const { service } = workload;
  const { old } = state;
  if (!old?.revision || state.phase === "finishing") return undefined;
  const route = conditionOf(service, "RoutesReady");
  // The index may be behind with Revisions, so it takes Knative's word too.
  const isMissed = isObserved(service) && route?.status === "False" && route.reason === "RevisionMissing";
  const isLost = state.uid !== service.metadata.uid || (isMissed && !revisionNamed(workload, old.revision));
  if (!isLost) return undefined;
  const without = { ...state, old: { ...old, revision: undefined } };
  if (isAborted(state)) return { state: { ...without, phase: "aborting" }, endsPods: true };
  if (isPlain(state.policy)) return { state: undefined };
  return abort(workload, without, { message: "The old version's pods were lost during the rollout." }, now);
}

/**
 * Whether the Revision that the KService names as its newest was made from its template. On Knative's word alone, an
 * earlier Revision could pass or fail a trial in the place of the new one.
 */
function isTakenUp(workload: Workload): boolean {
  const { service } = workload;
  const template = service.spec?.template;
  const revision = revisionNamed(workload, service.status?.latestCreatedRevisionName);
  if (!revision || !isObserved(service) || isOfStop(revision) !== isOfStop(template)) return false;
  const key = FLYTE_APPS_KEYS.rolledOutAt;
  return revision.metadata.annotations?.[key] === template?.metadata?.annotations?.[key];
}

/** Whether Knative has taken up the template that cannot run, and the sweep has ended all else. */
function isCleared(workload: Workload): boolean {
  return isTakenUp(workload) && workload.revisions.every(isOfStop) && workload.pods.every(isFinished);
}

/** Whether Knative's gateways split the traffic as the state asks. The index keeps a condition only if it is not True. */
function isRouted(service: KService, state: RolloutState): boolean {
  const isReady = isObserved(service) && (conditionOf(service, "RoutesReady")?.status ?? "True") === "True";
  const hasTag = (tag: string | undefined) => !tag || service.status?.traffic?.some((target) => target.tag === tag);
  const targets = trafficOf(state) ?? [];
  return (
    isReady &&
    targets.every(({ revisionName, percent, tag }) => shareOf(service, revisionName) === percent && hasTag(tag))
  );
}

function onceRouted(service: KService, state: RolloutState): Outcome | undefined {
  return isRouted(service, state) ? moveOf(service, { state }) : undefined;
}
