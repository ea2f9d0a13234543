import type { Figures } from "@flyte-apps/kube";
import type { Canary } from "../stored/rollout-policy.ts";
import { describeKind, failuresOf, isOutright } from "./failure-kinds.ts";
import { countOpen } from "./hung-requests.ts";
import { differSurely, percentOf, type Rate } from "./rates.ts";

/** Twice 3 ms is noise, and no reason to abort. */
const MIN_LATENCY_RISE_MS = 50;
/** The 95th percentile of fewer requests rests on less than five of them, so it counts only far past the limit. */
const SURE_LATENCY = { requests: 100, timesLimit: 3 };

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

/** The share of requests that failed outright. Statuses that can be a caller's mistake are left out. */
export function errorPercent(figures: Figures): number {
  return percentOf(outrightRate(figures));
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

/** Failures count at any time. Latency counts only once the step is over, as a new pod's first answers are slow. */
function judgePair(pair: Pair, canary: Canary, share: number, isOver: boolean): Judgement {
  const own = pair.new;
  if (!hasEnough(own, canary)) return { lacks: "fewRequests" };
  // One failed request of the old version's must not excuse the new one.
  const old = hasEnough(pair.old, canary) ? pair.old : undefined;
  // Pods are scraped at different times, so the old version's figures may still come and show as many errors.
  if (!old && !isOver) return { lacks: "fewRequests" };
  const evidence = `At ${share}% of the traffic, over ${Math.round(own.requests)} requests,`;

  const isOverLimit = (rate: (figures: Figures) => Rate) =>
    percentOf(rate(own)) - (old ? percentOf(rate(old)) : 0) > canary.maxErrorPercent;
  const excesses = measuresFor(own).filter(({ rate }) => isOverLimit(rate));
  const proven = excesses.find(({ rate, provenBy }) => {
    if (provenBy === "limit" || (provenBy === "limitOrOldVersion" && !old)) return true;
    return pair.old && differSurely(rate(own), rate(pair.old));
  });
  if (proven) {
    const percentIn = (figures: Figures) => `${rounded(percentOf(proven.rate(figures)))}%`;
    const baseline = old
      ? `against ${percentIn(old)} of the old version's`
      : "and the old version had too few to compare";
    const limit = `The limit is ${canary.maxErrorPercent} points more.`;
    return { fault: `${evidence} ${percentIn(own)} of its ${proven.words}, ${baseline}. ${limit}` };
  }

  const [ownMs = 0, oldMs = Number.POSITIVE_INFINITY] = [own.latencyMs, old?.latencyMs];
  const limitMs = Math.max(oldMs * canary.maxLatencyRatio, oldMs + MIN_LATENCY_RISE_MS);
  const isSlow = isOver && ownMs > limitMs;
  if (isSlow && (own.requests >= SURE_LATENCY.requests || ownMs > limitMs * SURE_LATENCY.timesLimit)) {
    const figures = `${rounded(ownMs)} ms, against the old version's ${rounded(oldMs)} ms`;
    return { fault: `${evidence} its latency was ${figures}. The limit is ${canary.maxLatencyRatio} times that.` };
  }
  // More requests will show whether an excess is chance, and more time whether the open requests hang.
  if (isSlow || excesses.length > 0 || isOverLimit(openRate)) return { lacks: "fewRequests" };
  return own.latencyMs === undefined ? { lacks: "noLatency" } : { isHealthy: true };
}

/** A rate of failures that both versions are compared by. */
interface Measure {
  /** Completes "10% of its". */
  words: string;
  rate(figures: Figures): Rate;
  /**
   * What shows an excess to be the new version's fault: passing the limit, or a sure difference from the old version.
   * `limitOrOldVersion` asks for that difference only if the old version has had enough requests.
   */
  provenBy: "limit" | "oldVersion" | "limitOrOldVersion";
}

/** The kinds come before their sum, so that a fault names the one that alone is too frequent, if there is one. */
function measuresFor(own: Figures): Measure[] {
  const kinds = failuresOf(own).sort(([, a], [, b]) => b - a);
  const outright = [
    ...(own.errors > 0 ? ["were answered with 5xx"] : []),
    ...kinds.filter(([kind]) => isOutright(kind)).map(([kind]) => describeKind(kind)),
  ];
  return [
    { words: "answers were 5xx", rate: ({ errors, requests }) => ({ count: errors, of: requests }), provenBy: "limit" },
    ...kinds.map(
      ([kind]): Measure => ({
        words: `requests ${describeKind(kind)}`,
        rate: ({ failures, requests }) => ({ count: failures?.[kind] ?? 0, of: requests }),
        provenBy: isOutright(kind) ? "limitOrOldVersion" : "oldVersion",
      }),
    ),
    { words: `requests ${outright.join(" or ")}`, rate: outrightRate, provenBy: "limitOrOldVersion" },
  ];
}

function outrightRate(figures: Figures): Rate {
  const others = failuresOf(figures).filter(([kind]) => isOutright(kind));
  return { count: others.reduce((sum, [, count]) => sum + count, figures.errors), of: figures.requests };
}

function openRate({ open, requests }: Figures): Rate {
  return { count: countOpen(open), of: requests + countOpen(open) };
}

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}
