/** Resolves after `ms`, or early and without an error when the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
  });
}

export interface BackoffOptions {
  firstMs: number;
  maxMs: number;
  /** Shortens each pause by up to half at random, so that callers who failed together do not retry together. */
  jitter?: boolean;
}

/** Pauses that double with each failure in a row. */
export class Backoff {
  /** Since the last `reset`. */
  failures = 0;
  readonly #options: BackoffOptions;

  constructor(options: BackoffOptions) {
    this.#options = options;
  }

  /** Counts a failure, and returns how long to wait after it. */
  next(): number {
    const { firstMs, maxMs, jitter } = this.#options;
    const ms = Math.min(firstMs * 2 ** this.failures++, maxMs);
    return jitter ? ms * (0.5 + Math.random() / 2) : ms;
  }

  /** Counts a failure and waits. Ends early when the signal aborts. */
  wait(signal?: AbortSignal): Promise<void> {
    return pause(this.next(), signal);
  }

  reset(): void {
    this.failures = 0;
  }
}
