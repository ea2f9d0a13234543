import { questionOf } from "../figures/compare.ts";
import { judgeFigures } from "../model/rollout/judge-figures.ts";
import { abort, advance } from "../model/rollout/moves.ts";
import type { Workload } from "../model/status/workload.ts";
import { type RolloutState, shareAt } from "../model/stored/rollout-state.ts";
import { moveOf, type Outcome, type StepContext } from "./step.ts";

const MAX_PAUSE_MS = 5000;
/** A step can wait for requests for days, and is then looked at less often. */
const LONG_WAIT = { afterMs: 600_000, pauseMs: 30_000 };

/** Decides on a canary's step that Knative routes: go on, go back, or wait and say why. */
export function judgeStep(workload: Workload, state: RolloutState, { now, hasFigures, reading }: StepContext): Outcome {
  const { service } = workload;
  const { since = 0, note, policy } = state;
  const endsAt = since + (policy.canary?.stepMs ?? 0);
  if (!hasFigures || !policy.canary) return now < endsAt ? { lookAgainAt: endsAt } : moveOf(service, advance(state));

  const pauseMs =
    now > endsAt + LONG_WAIT.afterMs ? LONG_WAIT.pauseMs : Math.min(policy.canary.stepMs / 4, MAX_PAUSE_MS);
  if (now < since + pauseMs) return { lookAgainAt: since + pauseMs };
  const isOver = now >= endsAt;
  const isFresh = reading?.since === since && now < reading.receivedAt + pauseMs && reading.end >= endsAt === isOver;
  const trial = { oldRevision: state.old?.revision ?? "", newRevision: state.revision ?? "", since };
  if (!isFresh) return { ask: questionOf({ ...trial, stepMs: policy.canary.stepMs }, now) };

  const finding = judgeFigures(reading, policy.canary, shareAt(state), isOver);
  if ("fault" in finding) return moveOf(service, abort(workload, state, { message: finding.fault }, now));
  if (isOver && "isHealthy" in finding) return moveOf(service, advance(state));

  const kind = isOver && "lacks" in finding ? finding.lacks : undefined;
  // Two replicas may get different answers, and must not overwrite each other's note without a pause.
  const mayNote = kind !== note?.kind && now >= (note?.at ?? 0) + pauseMs;
  if (mayNote) return moveOf(service, { state: { ...state, note: kind && { kind, at: now } } });
  return { lookAgainAt: Math.min(reading.receivedAt + pauseMs, isOver ? Number.POSITIVE_INFINITY : endsAt) };
}
