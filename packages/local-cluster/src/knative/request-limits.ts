import type { PodSpec } from "@flyte-apps/kube";

const DEFAULT_TIMEOUT_SECONDS = 300;

/** What Knative's queue-proxy holds a Revision's requests to. A limit that is not set is Infinity. */
export interface RequestLimits {
  /** Requests that one pod is given at once. */
  concurrency: number;
  totalMs: number;
  responseStartMs: number;
  idleMs: number;
}

export function requestLimitsOf(spec: PodSpec | undefined): RequestLimits {
  const orUnlimited = (value: unknown) => (Number(value) > 0 ? Number(value) : Infinity);
  return {
    concurrency: orUnlimited(spec?.containerConcurrency),
    totalMs: (spec?.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS) * 1000,
    // Knative fills this in even where the total is longer.
    responseStartMs: orUnlimited(spec?.responseStartTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    idleMs: orUnlimited(spec?.idleTimeoutSeconds) * 1000,
  };
}
