/** Wakes all who wait for the next change of something. */
export class Pulse {
  readonly #waiters = new Set<() => void>();

  fire(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Resolves at the next `fire`, when `signal` aborts, or after `timeoutMs`. */
  next(signal?: AbortSignal, timeoutMs?: number): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(wake, timeoutMs);
      signal?.addEventListener("abort", wake);
      this.#waiters.add(wake);
    });
  }
}
