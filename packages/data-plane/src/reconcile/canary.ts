import { type Question, questionOf, type Reading } from "../figures/compare.ts";
import { judgeFigures } from "../model/rollout/judge-figures.ts";
import type { Event, Transition } from "../model/rollout/next.ts";
import { shareAt } from "../model/stored/rollout-layout.ts";

const MAX_PAUSE_MS = 5000;
/** A step can wait for requests for days, and is then looked at less often. */
const LONG_WAIT = { afterMs: 600_000, pauseMs: 30_000 };

/** Paces the judging of a canary's step. It asks for figures when they are due, and judges them while they are fresh. */
export function judgeWhenDue(
  step: NonNullable<Transition["judge"]>,
  reading: Reading | undefined,
  now: number,
): { event?: Event; ask?: Question; lookAgainAt?: number } {
  const { since, lack, policy, serving, revision: newRevision } = step;
  if (!policy.canary) return {};
  const { stepMs } = policy.canary;
  const endsAt = since + stepMs;
  const pauseMs = now > endsAt + LONG_WAIT.afterMs ? LONG_WAIT.pauseMs : Math.min(stepMs / 4, MAX_PAUSE_MS);
  if (now < since + pauseMs) return { lookAgainAt: since + pauseMs };

  const isStepOver = now >= endsAt;
  // Figures from before the end of a step cannot pass it, however fresh they are.
  const isOfThisTime = reading?.since === since && reading.end >= endsAt === isStepOver;
  if (!isOfThisTime || now >= reading.receivedAt + pauseMs)
    return { ask: questionOf({ oldRevision: serving.revision ?? "", newRevision, since, stepMs }, now) };

  const judgement = judgeFigures(reading, policy.canary, shareAt(step), isStepOver);
  const lookAgainAt = Math.min(reading.receivedAt + pauseMs, isStepOver ? Number.POSITIVE_INFINITY : endsAt);
  // Two replicas can lack figures for different reasons. Each would overwrite the other's at once, but for this pause.
  if ("lacks" in judgement && lack && now < lack.at + pauseMs) return { lookAgainAt };
  return { event: { type: "judged", judgement, isStepOver }, lookAgainAt };
}
