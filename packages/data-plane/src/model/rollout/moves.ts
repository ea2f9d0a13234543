import type { KService } from "@flyte-apps/kube";
import type { Status_Substate } from "@flyte-apps/shared/api";
import { fateKeys, knownFates, liveFate } from "../status/fates.ts";
import { currentRevision } from "../status/revision-versions.ts";
import type { Workload } from "../status/workload.ts";
import { cutAt } from "../stored/annotations.ts";
import type { KeyPatch } from "../stored/key-patch.ts";
import { type RolloutState, rolloutKeys, trafficOf } from "../stored/rollout-state.ts";
import { clearingTemplate } from "../stored/stop-template.ts";

// The ways in which a rollout moves on, whether a caller or the reconciler moves it.

const MAX_CAUSE = 600;

export interface Move {
  /** Undefined ends the rollout. */
  state: RolloutState | undefined;
  annotations?: KeyPatch;
  /** Whether to end the pods of every Revision but the old version's. */
  endsPods?: boolean;
}

/** The merge patch for a move. It carries the KService's version, so of two replicas only one makes the move. */
export function patchFor({ metadata, spec }: KService, { state, annotations, endsPods }: Move): object {
  const template = endsPods && spec ? clearingTemplate(spec.template, state?.old?.revision).patch : undefined;
  return {
    metadata: { resourceVersion: metadata.resourceVersion, annotations: { ...annotations, ...rolloutKeys(state) } },
    spec: { template, traffic: (state && trafficOf(state)) ?? null },
  };
}

/** On to the next step of the canary, or with none left, to all the traffic. */
export function advance(state: RolloutState): Move {
  const step = state.phase === "canary" ? (state.step ?? 0) + 1 : 0;
  if (step >= (state.policy.canary?.steps.length ?? 0)) return finish(state);
  return { state: { ...state, phase: "canary", step, since: undefined, note: undefined } };
}

export function finish(state: RolloutState): Move {
  return { state: { ...state, phase: "finishing", since: undefined, note: undefined } };
}

/** Where the old Revision is there, the new pods serve on until Knative has moved their traffic. */
export function abort(
  workload: Workload,
  state: RolloutState,
  why: { message: string; substate?: Status_Substate },
  now: number,
): Move {
  const cause = cutAt(why.message, MAX_CAUSE);
  const live = liveFate(workload);
  const revision = currentRevision(workload.service);
  return {
    state: { ...state, phase: "aborting", revision, cause, substate: why.substate, abortedAt: now, note: undefined },
    // Its Revision is about to go, and with it the digests.
    annotations: fateKeys(workload, knownFates(workload, live && { ...live, outcome: "failed", cause })),
    endsPods: !state.old?.revision,
  };
}

/** For an abort whose old version cannot be started again. */
export function giveUp(state: RolloutState, reason: string): Move {
  const cause = `${state.cause} The old version cannot be started again: ${cutAt(reason, MAX_CAUSE)}.`;
  return { state: { ...state, phase: "aborted", old: undefined, ending: undefined, cause } };
}
