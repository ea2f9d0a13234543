import { S3Error } from "./s3-error.ts";

export const MAX_RUNNING = 64;
/** Flyte's SDK sends 32 files at once, each in 12 parts at once. */
export const MAX_WAITING = 1024;

interface Line {
  running: number;
  waiting: Set<() => void>;
}

/** Bounds each tenant's requests to the store, so that one cannot take all our memory and connections. */
export class TenantSlots {
  readonly #lines = new Map<string, Line>();

  /** Resolves when this request has a slot, which it holds until `ended` aborts. */
  async take(tenant: string, ended: AbortSignal): Promise<void> {
    ended.throwIfAborted();
    const line = this.#lines.get(tenant) ?? { running: 0, waiting: new Set() };
    if (line.waiting.size >= MAX_WAITING) throw new S3Error(503, "SlowDown", "this tenant has too many requests open");
    this.#lines.set(tenant, line);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    line.waiting.add(resolve);
    ended.addEventListener("abort", () => {
      if (line.waiting.delete(resolve)) reject(ended.reason);
      else line.running--;
      this.#advance(tenant, line);
    });
    this.#advance(tenant, line);
    return promise;
  }

  #advance(tenant: string, line: Line): void {
    for (const start of line.waiting) {
      if (line.running === MAX_RUNNING) return;
      line.waiting.delete(start);
      line.running++;
      start();
    }
    if (line.running === 0) this.#lines.delete(tenant);
  }
}
