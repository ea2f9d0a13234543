import type { Figures } from "@flyte-apps/kube";
import { withHungRequests } from "../model/rollout/hung-requests.ts";
import type { Question, Sources } from "./compare.ts";

const MAX_POINTS = 60;
/** Each point sums up this much time, which is enough for two scrapes at Prometheus' usual intervals. */
const WINDOW_MS = 60_000;

export type Series = Record<"old" | "new", Map<number, Figures>>;

/**
 * Gives both Revisions' figures for a chart, from the start of the rollout until the question's end. They are those of
 * the first source that has any. `stepMs` is the length of the canary's steps.
 */
export async function readSeries(
  sources: Sources,
  { namespace, oldRevision, newRevision, end }: Question,
  startedAt: number,
  stepMs: number,
): Promise<Series> {
  const spanMs = Math.max(end - startedAt, 1);
  const gapMs = Math.ceil(spanMs / (MAX_POINTS - 1) / 1000) * 1000;
  // A point that summed up several short steps would hide how they differ, so it covers at most one.
  const windowMs = Math.max(gapMs, Math.min(WINDOW_MS, stepMs || WINDOW_MS));
  const windows = { namespace, windowMs, start: end - Math.floor(spanMs / gapMs) * gapMs, end, stepMs: gapMs };
  for (const source of sources) {
    const [old, own] = await Promise.all([source(oldRevision, windows), source(newRevision, windows)]);
    if (old.size + own.size > 0) return { old: points(old, old), new: points(own, old) };
  }
  return { old: new Map(), new: new Map() };
}

function points(own: Map<number, Figures>, old: Map<number, Figures>): Map<number, Figures> {
  const all = Array.from(own, ([time, figures]) => [time, withHungRequests(figures, old.get(time))] as const);
  return new Map(all.filter(([, { requests }]) => requests > 0));
}
