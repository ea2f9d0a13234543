import type { FigureSource } from "@flyte-apps/kube";
import { messageOf } from "@flyte-apps/shared";
import { withHungRequests } from "../model/rollout/hung-requests.ts";
import type { Evidence, Pair, SourceAnswer } from "../model/rollout/judge-figures.ts";

/** A step that waits for requests is judged by no older ones than this, unless the step itself is longer. */
const MAX_WINDOW_MS = 3_600_000;

/** Every source of figures that this installation has, with the one that sees most first. It may have none. */
export type Sources = readonly FigureSource[];

/** One step of a canary, which Knative has routed since the time `since`. */
export interface Trial {
  namespace?: string;
  oldRevision: string;
  newRevision: string;
  since: number;
  stepMs: number;
}

/** Asks how both Revisions have fared in the window that closes at `end`. */
export interface Question extends Trial {
  end: number;
  windowMs: number;
}

export interface Reading extends Question, Evidence {
  receivedAt: number;
  /** What to show: the figures of the first source that has some. */
  figures?: Pair;
  /** Why a source gave no figures, or only a part of them. */
  problem?: string;
}

export function questionOf(trial: Trial, end: number): Question {
  const { namespace, oldRevision, newRevision, since, stepMs } = trial;
  const windowMs = Math.min(end - since, Math.max(MAX_WINDOW_MS, stepMs));
  return { namespace, oldRevision, newRevision, since, stepMs, end, windowMs };
}

/** Puts the question to every source. It never rejects. */
export async function compare(sources: Sources, question: Question): Promise<Reading> {
  const answers = await Promise.all(sources.map((source) => ask(source, question)));
  const pairs = answers.flatMap(({ figures }) => figures ?? []);
  const figures = pairs.find((pair) => pair.old || pair.new) ?? pairs[0];
  const problem = answers.find((answer) => answer.problem)?.problem;
  return { ...question, answers, figures, problem, receivedAt: Date.now() };
}

function ask(
  source: FigureSource,
  { namespace, oldRevision, newRevision, end, windowMs }: Question,
): Promise<SourceAnswer> {
  const figuresOf = async (revision: string) =>
    (await source(revision, { namespace, windowMs, start: end, end, stepMs: 1000 })).values().next().value;
  return Promise.all([figuresOf(oldRevision), figuresOf(newRevision)]).then(
    ([old, own]) => ({ figures: { old: old && withHungRequests(old, old), new: own && withHungRequests(own, old) } }),
    (error) => ({ problem: messageOf(error) }),
  );
}
