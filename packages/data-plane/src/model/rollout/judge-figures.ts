import type { Figures } from "@flyte-apps/kube";
import type { Canary } from "../stored/rollout-policy.ts";

/** Twice 3 ms is noise, and no reason to abort. */
const MIN_LATENCY_RISE_MS = 50;

/** Both versions' figures over one window. A version that had no requests has none. */
export interface Pair {
  old?: Figures;
  new?: Figures;
}

/** What one source said. */
export interface SourceAnswer {
  figures?: Pair;
  problem?: string;
}

export interface Evidence {
  /** One for each source. */
  answers: SourceAnswer[];
}

/** Why a step cannot be judged. It is stored on the KService. */
export type Lack = "noSource" | "noAnswer" | "fewRequests" | "noLatency";

export type Judgement = { fault: string } | { lacks: Lack } | { isHealthy: true };

const WAITS = "so this step waits. Promote or abort it to go on without them.";

export const LACKS: Record<Lack, string> = {
  noSource:
    "With the gate off and no Prometheus set, nothing counts a canary's requests, so it waits at its first step until it is promoted or aborted.",
  noAnswer: `The figures cannot be read, ${WAITS}`,
  fewRequests: `The new version has had too few requests for figures, ${WAITS}`,
  noLatency: `There are no figures for latency, ${WAITS}`,
};

export function errorPercent({ requests, errors }: Figures): number {
  return Math.min(100, (100 * errors) / requests);
}

export function hasEnough(figures: Figures | undefined, { minRequests }: Canary): figures is Figures {
  return figures !== undefined && figures.requests >= minRequests;
}

/** A fault in any source counts. Without one, a single source that shows health is enough. */
export function judgeFigures({ answers }: Evidence, canary: Canary, share: number, isOver: boolean): Judgement {
  const judgements = answers.map(
    ({ figures }): Judgement => (figures ? judgePair(figures, canary, share, isOver) : { lacks: "noAnswer" }),
  );
  return (
    judgements.find((judgement) => "fault" in judgement) ??
    judgements.find((judgement) => "isHealthy" in judgement) ??
    judgements[0] ?? { lacks: "noSource" }
  );
}

/** Errors count at any time. Latency counts only once the step is over, as a new pod's first answers are slow. */
function judgePair(pair: Pair, canary: Canary, share: number, isOver: boolean): Judgement {
  const own = pair.new;
  if (!hasEnough(own, canary)) return { lacks: "fewRequests" };
  // One failed request of the old version's must not excuse the new one.
  const old = hasEnough(pair.old, canary) ? pair.old : undefined;
  // Pods are scraped at different times, so the old version's figures may still come and show as many errors.
  if (!old && !isOver) return { lacks: "fewRequests" };
  const evidence = `At ${share}% of the traffic, over ${Math.round(own.requests)} requests,`;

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
