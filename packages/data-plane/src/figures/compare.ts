import type { FigureSource } from "@flyte-apps/kube";
import { messageOf } from "@flyte-apps/shared";
import { type Comparison, stepWindowMs } from "../model/rollout/judge-figures.ts";
import type { RolloutState } from "../model/stored/rollout-state.ts";

/** Asks how two Revisions have fared in the step that began at `since`. */
export interface Question {
  oldRevision: string;
  newRevision: string;
  since: number;
  end: number;
  windowMs: number;
}

/** The answer, which has either figures or the problem with getting them. */
export interface Reading extends Question {
  receivedAt: number;
  figures?: Comparison;
  problem?: string;
}

export function questionOf(state: RolloutState, end: number): Question {
  const { old, revision = "", since = 0 } = state;
  return { oldRevision: old?.revision ?? "", newRevision: revision, since, end, windowMs: stepWindowMs(state, end) };
}

export async function compare(source: FigureSource, question: Question): Promise<Reading> {
  const { oldRevision, newRevision, end, windowMs } = question;
  const figuresOf = async (revision: string) =>
    (await source(revision, { windowMs, start: end, end, stepMs: 1000 })).values().next().value;
  const answer = await Promise.all([figuresOf(oldRevision), figuresOf(newRevision)]).then(
    ([old, own]) => ({ figures: { old, new: own } }),
    (error) => ({ problem: messageOf(error) }),
  );
  return { ...question, ...answer, receivedAt: Date.now() };
}
