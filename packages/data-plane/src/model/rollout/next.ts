import { Code, ConnectError } from "@connectrpc/connect";
import type { Status_Substate } from "@flyte-apps/shared/api";
import { cutAt } from "../stored/annotations.ts";
import { floorOf, shareAt } from "../stored/rollout-layout.ts";
import { hasTrial, isPlain, isSamePolicy, type Policy } from "../stored/rollout-policy.ts";
import { type Abort, abortOf, type InPhase, type Rollout, type RolloutState } from "../stored/rollout-state.ts";
import { type Judgement, LACKS } from "./judge-figures.ts";
import type { Seen } from "./observe.ts";

// Every way in which a rollout moves. The traffic, the template and the status all follow from the state.
//
//   a trial     starting > held > growing > canary > growing > ... > finishing > none
//   a replace   clearing > replacing > settling > finishing > none
//   an abort    aborting > aborted, after clearing > restoring if the serving version has no pods

/** How long the candidate of a replace must stay up before the way back is given up. */
export const SETTLE_MS = 30_000;
/** Knative before 1.21 ignores a Revision's new minimum, so a wait for Knative to ask for more pods must end. */
const SCALE_PATIENCE_MS = 30_000;
const MAX_CAUSE = 600;

/** The newest version needs new pods. */
export interface Deploy {
  policy: Policy;
  owed?: Policy;
  /** Whether they are those of a candidate that has failed. */
  isRetry?: boolean;
}

/** What callers ask for, and what the reconciler finds. */
export type Event =
  | ({ type: "deploy" } & Deploy)
  /** The candidate keeps its pods, and follows another strategy. */
  | { type: "redirect"; policy: Policy }
  /** The newest version has the very pods that serve. */
  | { type: "keep"; owed?: Policy }
  | { type: "stop" | "start" | "restart" }
  | { type: "promote"; skipsCanary: boolean }
  | { type: "abort"; cause: string }
  /** Something in the cluster has changed, or time has passed. */
  | { type: "look" }
  /** The template that the state asks for cannot be made. */
  | { type: "refused"; reason: string }
  | { type: "judged"; judgement: Judgement; isStepOver: boolean };

export interface Transition {
  state: RolloutState;
  /** When to look again though nothing has changed, in milliseconds since 1970. */
  lookAgainAt?: number;
  /** Set while a canary's step waits to be judged by its figures. */
  judge?: InPhase<"canary"> & { since: number };
}

type Why = { message: string; substate?: Status_Substate };
type WithCandidate = Exclude<RolloutState, InPhase<"none">>;

/** A pure function. It throws FailedPrecondition for what a caller cannot ask for in this state. */
export function next(stored: RolloutState, event: Event, seen: Seen): Transition {
  switch (event.type) {
    case "deploy":
      return { state: deploy(withPlainCandidate(stored, seen, seen.failure), event, seen) };
    case "redirect":
      return { state: redirect(withPlainCandidate(stored, seen), event.policy, seen) };
    case "keep":
      return { state: keep(stored, event.owed) };
    case "stop":
      return { state: stop(withPlainCandidate(stored, seen), seen) };
    case "start":
      return { state: start(stored, seen) };
    case "restart":
      return { state: restart(withPlainCandidate(stored, seen), seen) };
    case "promote":
      return { state: promote(stored, event.skipsCanary, seen) };
    case "abort":
      return { state: abortByCaller(withPlainCandidate(stored, seen), event.cause, seen) };
    case "refused":
      return { state: refused(stored, event.reason, seen) };
    case "judged":
      return { state: judged(stored, event, seen) };
    case "look":
      return look(withPlainCandidate(stored, seen, seen.failure), seen);
  }
}

/**
 * A deploy with no strategy stores no state, as Knative can move the traffic by itself. Its candidate is recorded only
 * when that is needed: when it fails, or when a caller interrupts it.
 */
export function withPlainCandidate(state: RolloutState, seen: Seen, isNeeded: unknown = true): RolloutState {
  const { serving, newest, newestRevision, failure } = seen;
  if (state.phase !== "none" || !isNeeded || !serving?.revision || serving.version === 0) return state;
  if (serving.revision === newestRevision || (serving.version === newest && !failure)) return state;
  const rollout = { policy: {}, serving, startedAt: seen.now, uid: seen.uid, owed: state.owed };
  return { ...rollout, phase: "starting", stamp: seen.templateStamp };
}

/** Whether the candidate was aborted, or has no strategy to abort it and fails. */
export function hasFailed(state: RolloutState, seen: Seen): boolean {
  return failureOf(withPlainCandidate(state, seen), seen) !== undefined;
}

// What callers ask for.

function deploy(state: RolloutState, { policy, owed, isRetry = false }: Deploy, seen: Seen): RolloutState {
  const { serving } = seen;
  const isUnfinished = state.phase !== "none" && state.phase !== "finishing";
  const rollout = { policy, startedAt: seen.now, uid: seen.uid, owed };
  if (seen.isStopped) return serving ? { ...rollout, serving, phase: "stopped", hasRun: isRetry } : none(owed);
  if (policy.replace) return { ...rollout, serving: serving ?? { version: 0, audience: "cluster" }, phase: "clearing" };
  if (!serving || (isPlain(policy) && !isUnfinished)) return none(owed);
  // A trial needs the serving version beside it, so that may have to start first.
  if (hasServingPods(state) && seen.servingPods === "up")
    return { ...rollout, serving, phase: "starting", stamp: seen.stamp };
  if (hasTrial(policy)) return restore({ ...rollout, serving }, undefined, seen);
  return { ...rollout, serving, phase: "replacing", stamp: seen.stamp };
}

function redirect(state: RolloutState, policy: Policy, seen: Seen): RolloutState {
  if (state.phase === "none" || state.phase === "finishing" || isSamePolicy(state.policy, policy)) return state;
  const owed = isPlain(policy) ? undefined : policy;
  const canKeepPods = !policy.replace && !abortOf(state);
  if (canKeepPods && state.phase === "starting") return { ...state, policy, owed };
  if (canKeepPods && (state.phase === "held" || state.phase === "growing" || state.phase === "canary"))
    return onceReady({ ...rolloutIn(state), policy, owed }, state.revision, seen, hasTags(state));
  return deploy(state, { policy, owed }, seen);
}

function keep(state: RolloutState, owed: Policy | undefined): RolloutState {
  if (state.phase !== "aborted" || !state.serving.revision) return state;
  return { ...rolloutIn(state), policy: {}, owed, phase: "finishing", revision: state.serving.revision };
}

function stop(state: RolloutState, seen: Seen): RolloutState {
  if (state.phase === "none" || state.phase === "finishing") return none(state.owed);
  if (state.serving.version === 0 && !hasTrial(state.policy)) return none(state.owed);
  return { ...rolloutIn(state), phase: "stopped", abort: failureOf(state, seen), hasRun: true };
}

function start(state: RolloutState, seen: Seen): RolloutState {
  if (state.phase !== "stopped") return state;
  const rollout = { ...rolloutIn(state), uid: seen.uid };
  const { abort, hasRun, policy } = state;
  // A replace has its own way back, and a spec that came while the app was stopped has no serving pods to wait for.
  const isServingFirst = abort || hasTrial(policy) || (hasRun && !policy.replace);
  return isServingFirst ? restore(rollout, abort, seen) : { ...rollout, phase: "replacing", stamp: seen.stamp };
}

function restart(state: RolloutState, seen: Seen): RolloutState {
  if (state.phase === "none" || state.phase === "stopped" || state.phase === "finishing") return state;
  const abort = failureOf(state, seen);
  // The pods that a replace is about need the room of those that run now.
  if (state.policy.replace || state.serving.version === 0) return { ...rolloutIn(state), phase: "clearing", abort };
  return restore(rolloutIn(state), abort, seen);
}

function promote(state: RolloutState, skipsCanary: boolean, seen: Seen): RolloutState {
  if (state.phase === "none" || state.phase === "stopped") throw refusal("the app has no rollout under way");
  if (abortOf(state)) throw refusal(`version ${seen.newest} was taken back; deploy it again to try it once more`);
  if (state.phase === "finishing" || state.phase === "settling") return state;
  if (state.phase === "held") return grow(state, skipsCanary ? lastStep(state) : 0, 0, seen);
  if (state.phase !== "growing" && state.phase !== "canary") throw refusal(`version ${seen.newest} is not ready yet`);
  // This canary was begun by a promote, and a retry of that must not end it.
  if ((state.policy.hold && !skipsCanary) || state.step === lastStep(state)) return state;
  return grow(state, lastStep(state), state.phase === "canary" ? shareAt(state) : state.share, seen);
}

function abortByCaller(state: RolloutState, cause: string, seen: Seen): RolloutState {
  if (state.phase === "none" || state.phase === "stopped") throw refusal("the app has no rollout under way");
  if (abortOf(state)) return state;
  if (state.phase === "finishing") throw refusal(`version ${seen.newest} has been promoted; roll back instead`);
  if (state.serving.version === 0 && seen.servingPods !== "up")
    throw refusal("no earlier version served, so there is none to go back to; stop the app instead");
  return takeBack(state, { message: cause }, seen);
}

// What the reconciler finds.

function look(state: RolloutState, seen: Seen): Transition {
  if (state.phase === "none" || state.phase === "stopped") return { state };
  const trouble = afterLoss(state, seen) ?? afterFailure(state, seen);
  if (trouble) return { state: trouble };
  const rollout = rolloutIn(state);
  const { now, ready, isRouted } = seen;
  const once = (isDue: unknown, then: () => RolloutState) => ({ state: isDue ? then() : state });

  switch (state.phase) {
    case "clearing":
      return once(seen.isCleared, () =>
        state.abort
          ? restore(rollout, state.abort, seen)
          : { ...rollout, phase: "replacing", uid: seen.uid, stamp: seen.stamp },
      );
    case "restoring": {
      if (!ready || state.refusal) return { state };
      const restored = { ...rollout, uid: seen.uid, serving: { ...state.serving, revision: ready } };
      const { abort } = state;
      return {
        state: abort
          ? { ...restored, phase: "aborting", abort }
          : { ...restored, phase: "starting", stamp: seen.stamp },
      };
    }
    case "starting":
      return { state: ready ? onceReady(rollout, ready, seen, false) : state };
    case "replacing": {
      if (!ready) return { state };
      const canGoBack = state.policy.replace && state.serving.version > 0;
      return {
        state: canGoBack ? { ...rollout, phase: "settling", revision: ready, since: now } : pass(rollout, ready),
      };
    }
    case "settling":
      if (ready && ready !== state.revision) return { state: { ...state, revision: ready, since: now } };
      if (now < state.since + SETTLE_MS) return { state, lookAgainAt: state.since + SETTLE_MS };
      return once(isRouted && seen.sizeOf(state.revision).ready > 0, () => pass(rollout, state.revision));
    case "held":
      return once(isRouted && !state.since, () => ({ ...state, since: now }));
    case "growing":
      return onceGrown(state, seen);
    case "canary":
      if (state.since) return { state, judge: { ...state, since: state.since } };
      return once(isRouted, () => ({ ...state, since: now }));
    case "finishing":
      if (!state.keepsTags) return once(isRouted, () => none(state.owed));
      return once(isRouted || seen.cannotRoute, () => ({ ...state, keepsTags: undefined }));
    case "aborting": {
      const isBack = isRouted || (seen.cannotRoute && seen.servingShare === 100);
      return once(isBack, () => ({ ...rollout, phase: "aborted", abort: state.abort }));
    }
    case "aborted":
      return { state };
  }
}

/** Someone may delete the serving Revision, and a backup does not hold it. */
function afterLoss(state: WithCandidate, seen: Seen): RolloutState | undefined {
  const needsServingPods = hasServingPods(state) && state.phase !== "restoring" && state.phase !== "finishing";
  if (!needsServingPods || seen.servingPods !== "lost") return undefined;
  const rollout = { ...rolloutIn(state), serving: { ...state.serving, revision: undefined }, uid: seen.uid };
  const abort = failureOf(state, seen);
  if (state.phase === "starting" && isPlain(state.policy) && !abort)
    return { ...state, ...rollout, phase: "replacing" };
  return restore(rollout, abort, seen);
}

/**
 * One bad pod is enough to abort a strategy. With none, a failure is only told, and clears when its cause does, unless
 * nothing serves meanwhile.
 */
function afterFailure(state: WithCandidate, seen: Seen): RolloutState | undefined {
  const runsCandidate = ["starting", "replacing", "settling", "held", "growing", "canary"].includes(state.phase);
  const hasWayBack = state.serving.version > 0 || seen.servingPods === "up";
  if (!runsCandidate || !hasWayBack) return undefined;
  if (isPlain(state.policy))
    return state.phase === "replacing" && seen.failure ? takeBack(state, seen.failure, seen) : undefined;
  // Kubernetes gives the time of an exit in whole seconds.
  const hasExited = state.phase === "settling" && Date.parse(seen.lastExit?.time ?? "") > state.since - 1000;
  const why = seen.podFailure ?? (hasExited ? seen.lastExit : undefined);
  return why && takeBack(state, why, seen);
}

function onceGrown(state: InPhase<"growing">, seen: Seen): Transition {
  const { ready, desired, max } = seen.sizeOf(state.revision);
  const needed = Math.min(floorOf(state)?.replicas ?? 1, max);
  const givesUpAt = state.since + SCALE_PATIENCE_MS;
  const isIgnored = seen.now >= givesUpAt && desired < needed;
  if (ready < needed && !isIgnored) return { state, lookAgainAt: seen.now < givesUpAt ? givesUpAt : undefined };
  const { revision, step, replicas } = state;
  if (step === lastStep(state)) return { state: pass(rolloutIn(state), revision, state.share > 0) };
  // The gate splits the traffic as soon as the canary begins, so both versions must have their hosts by then.
  return { state: seen.isRouted ? { ...rolloutIn(state), phase: "canary", revision, step, replicas } : state };
}

function judged(state: RolloutState, { judgement, isStepOver }: Extract<Event, { type: "judged" }>, seen: Seen) {
  if (state.phase !== "canary") return state;
  if ("fault" in judgement) return takeBack(state, { message: judgement.fault }, seen);
  if (!isStepOver) return state;
  if ("isHealthy" in judgement) return grow(state, state.step + 1, shareAt(state), seen);
  const text = LACKS[judgement.lacks];
  return text === state.lack?.text ? state : { ...state, lack: { text, at: seen.now } };
}

function refused(state: RolloutState, reason: string, seen: Seen): RolloutState {
  if (state.phase === "restoring") return { ...state, refusal: cutAt(reason, MAX_CAUSE) };
  if (state.phase !== "starting" && state.phase !== "replacing") return state;
  return takeBack(state, { message: `It cannot be started: ${reason}.` }, seen);
}

// The moves that several of those share.

function onceReady(rollout: Rollout, revision: string, seen: Seen, keepsTags: boolean): RolloutState {
  if (rollout.policy.hold) return { ...rollout, phase: "held", revision };
  if (rollout.policy.canary) return grow({ ...rollout, revision }, 0, 0, seen);
  return pass(rollout, revision, keepsTags);
}

/** Sizes the candidate for a step, from the most replicas that the app has been seen to need. */
function grow(
  state: Rollout & { revision: string; replicas?: number },
  step: number,
  share: number,
  seen: Seen,
): RolloutState {
  const { revision, replicas: known = 1 } = state;
  const [serving, own] = [seen.sizeOf(state.serving.revision).desired, seen.sizeOf(revision).desired];
  // Replicas that the candidate has only because we asked for them say nothing of the load. Each side rounds up.
  const isAutoscaled = share > 0 && own > Math.ceil((known * share) / 100);
  const replicas = Math.max(known, serving, isAutoscaled ? serving + own - 1 : 0);
  return { ...rolloutIn(state), phase: "growing", revision, step, share, replicas, since: seen.now };
}

function pass(rollout: Rollout, revision: string, keepsTags = false): RolloutState {
  const owed = isSamePolicy(rollout.policy, rollout.owed) ? undefined : rollout.owed;
  return { ...rollout, owed, phase: "finishing", revision, keepsTags: keepsTags || undefined };
}

function takeBack(state: WithCandidate, why: Why, seen: Seen): RolloutState {
  const rollout = rolloutIn(state);
  const abort = abortFor(state, why, seen);
  if (state.phase === "restoring") return { ...state, abort };
  if (!hasServingPods(state)) return { ...rollout, phase: "clearing", abort };
  return { ...rollout, phase: "aborting", abort, keepsTags: hasTags(state) || undefined };
}

function restore(rollout: Rollout, abort: Abort | undefined, seen: Seen): RolloutState {
  return { ...rollout, phase: "restoring", stamp: seen.stamp, abort };
}

/** The abort that the state holds, or the one that a failing candidate with no strategy amounts to. */
function failureOf(state: RolloutState, seen: Seen): Abort | undefined {
  const isStarting = state.phase === "starting" || state.phase === "replacing";
  return abortOf(state) ?? (isStarting && seen.failure ? abortFor(state, seen.failure, seen) : undefined);
}

function abortFor(state: WithCandidate, { message, substate }: Why, seen: Seen): Abort {
  const step = state.phase === "canary" ? { step: state.step, since: state.since } : {};
  return { cause: cutAt(message, MAX_CAUSE), substate, at: seen.now, revision: seen.newestRevision, ...step };
}

function hasServingPods({ phase }: RolloutState): boolean {
  return phase !== "clearing" && phase !== "replacing" && phase !== "settling";
}

function hasTags(state: RolloutState): boolean {
  return state.phase === "canary" || (state.phase === "growing" && state.share > 0);
}

/** The step at which the candidate gets all the traffic. */
function lastStep({ policy }: Rollout): number {
  return policy.canary?.steps.length ?? 0;
}

function rolloutIn({ policy, serving, startedAt, uid, owed }: Rollout): Rollout {
  return { policy, serving, startedAt, uid, owed };
}

function none(owed: Policy | undefined): RolloutState {
  return { phase: "none", owed };
}

function refusal(message: string): ConnectError {
  return new ConnectError(message, Code.FailedPrecondition);
}
