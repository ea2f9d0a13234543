import type { Figures } from "@flyte-apps/kube";

/** No request counts as hung sooner than this. Knative's sidecar measures durations up to the same limit. */
const MIN_PATIENCE_MS = 10_000;
/** An app that is slow by nature gets this many times its old version's latency. */
const PATIENCE_RATIO = 3;

/** Counts the requests that have been open for too long as failed. `old` shows how long this app's requests take. */
export function withHungRequests(figures: Figures, old: Figures | undefined): Figures {
  const patienceMs = Math.max(MIN_PATIENCE_MS, PATIENCE_RATIO * (old?.latencyMs ?? 0));
  const { overlong, ...failures } = figures.failures ?? {};
  const { open = [] } = figures;
  const hanging = countOpen(open.filter(({ ageMs }) => ageMs >= patienceMs));
  return {
    ...figures,
    requests: figures.requests + hanging,
    failures: {
      ...failures,
      ...(hanging > 0 && { hanging }),
      ...(overlong && patienceMs === MIN_PATIENCE_MS && { overlong }),
    },
    open: open.filter(({ ageMs }) => ageMs < patienceMs),
  };
}

export function countOpen(open: Figures["open"] = []): number {
  return open.reduce((sum, { count }) => sum + count, 0);
}
