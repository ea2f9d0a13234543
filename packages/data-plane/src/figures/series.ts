import type { FigureSource, Figures } from "@flyte-apps/kube";
import type { RolloutState } from "../model/stored/rollout-state.ts";
import type { Question } from "./compare.ts";

const MAX_POINTS = 60;
/** Long enough for two scrapes at Prometheus' usual intervals. */
const WINDOW_MS = 60_000;

export type Series = Record<"old" | "new", Map<number, Figures>>;

/** Both Revisions' figures from the start of a rollout until the question's end, for a chart. */
export async function readSeries(
  source: FigureSource,
  { oldRevision, newRevision, end }: Question,
  { startedAt, policy }: RolloutState,
): Promise<Series> {
  const spanMs = Math.max(end - startedAt, 1);
  const stepMs = Math.ceil(spanMs / (MAX_POINTS - 1) / 1000) * 1000;
  // A step that is shorter has been chosen for a source that can tell so little time apart.
  const windowMs = Math.max(stepMs, Math.min(WINDOW_MS, policy.canary?.stepMs ?? WINDOW_MS));
  const windows = { windowMs, start: end - Math.floor(spanMs / stepMs) * stepMs, end, stepMs };
  const [old, own] = await Promise.all([source(oldRevision, windows), source(newRevision, windows)]);
  return { old, new: own };
}
