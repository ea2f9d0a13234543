/** Lets any number of tasks wait for "something changed". */
export class Notifier {
  readonly #waiters = new Set<() => void>();

  notify(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Resolves at the next `notify`, at the timeout or on abort, whichever is first. */
  next(signal?: AbortSignal, timeoutMs?: number): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = () => {
        this.#waiters.delete(wake);
        signal?.removeEventListener("abort", wake);
        clearTimeout(timer);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(wake, Math.max(timeoutMs, 0));
      this.#waiters.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  /** Whether `test` came true in time. Throws the signal's reason on abort. */
  async until(test: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    while (!test()) {
      signal?.throwIfAborted();
      const left = deadline - performance.now();
      if (left <= 0) return false;
      await this.next(signal, left);
    }
    return true;
  }
}
