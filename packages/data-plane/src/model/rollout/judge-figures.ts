import type { Figures } from "@flyte-apps/kube";
import type { Canary } from "../stored/rollout-policy.ts";
import { type NoteKind, type RolloutState, shareAt } from "../stored/rollout-state.ts";

/** Twice 3 ms is noise, and no reason to abort. */
const MIN_LATENCY_RISE_MS = 50;
/** A step that waits for requests is judged by no older ones than this, unless the step itself is longer. */
const MAX_WINDOW_MS = 3_600_000;

/** Both versions' figures over one window. One that had no requests has none. */
export interface Comparison {
  old?: Figures;
  new?: Figures;
}

export type Finding = { fault: string } | { lacks: NoteKind } | { isHealthy: true };

/** The window from the start of the step until `end`. */
export function stepWindowMs({ since = 0, policy }: RolloutState, end: number): number {
  return Math.min(end - since, Math.max(MAX_WINDOW_MS, policy.canary?.stepMs ?? 0));
}

export function errorPercent({ requests, errors }: Figures): number {
  return Math.min(100, (100 * errors) / requests);
}

export function hasEnough(figures: Figures | undefined, { minRequests }: Canary): figures is Figures {
  return figures !== undefined && figures.requests >= minRequests;
}

/** Errors count at any time. Latency counts only once the step is over, as a new pod's first answers are slow. */
export function judgeFigures(comparison: Comparison, state: RolloutState, canary: Canary, isOver: boolean): Finding {
  const own = comparison.new;
  if (!hasEnough(own, canary)) return { lacks: "fewRequests" };
  // One failed request of the old version's must not excuse the new one.
  const old = hasEnough(comparison.old, canary) ? comparison.old : undefined;
  // Pods are scraped at different times, so the old version's figures may still come and show as many errors.
  if (!old && !isOver) return { lacks: "fewRequests" };
  const evidence = `At ${shareAt(state)}% of the traffic, over ${Math.round(own.requests)} requests,`;

  if (errorPercent(own) - (old ? errorPercent(old) : 0) > canary.maxErrorPercent) {
    const baseline = old
      ? `against ${rounded(errorPercent(old))}% of the old version's`
      : "and the old version had too few to compare";
    const limit = `The limit is ${canary.maxErrorPercent} points more.`;
    return { fault: `${evidence} ${rounded(errorPercent(own))}% of its answers were 5xx, ${baseline}. ${limit}` };
  }
  if (own.latencyMs === undefined) return { lacks: "noLatency" };
  const oldMs = old?.latencyMs ?? Number.POSITIVE_INFINITY;
  if (isOver && own.latencyMs > Math.max(oldMs * canary.maxLatencyRatio, oldMs + MIN_LATENCY_RISE_MS)) {
    const figures = `${rounded(own.latencyMs)} ms, against the old version's ${rounded(oldMs)} ms`;
    return { fault: `${evidence} its latency was ${figures}. The limit is ${canary.maxLatencyRatio} times that.` };
  }
  return { isHealthy: true };
}

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}
