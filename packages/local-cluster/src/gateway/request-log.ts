import type { FigureSource, Figures } from "@flyte-apps/kube";

const MAX_REVISIONS = 50;
/** Under heavy load a window holds only this many of the latest requests. */
const MAX_SAMPLES = 20_000;

interface Sample {
  time: number;
  failed: boolean;
  latencyMs: number;
}

/** What the gateway has seen of each Revision's answers, in the place of Prometheus. */
export class RequestLog {
  /** By Revision, the one that answered last at the end. */
  readonly #samples = new Map<string, Sample[]>();

  record(revision: string, status: number, latencyMs: number): void {
    const samples = this.#samples.get(revision) ?? [];
    if (samples.push({ time: Date.now(), failed: status >= 500, latencyMs }) > MAX_SAMPLES) samples.shift();
    this.#samples.delete(revision);
    this.#samples.set(revision, samples);
    const [idlest = ""] = this.#samples.keys();
    if (this.#samples.size > MAX_REVISIONS) this.#samples.delete(idlest);
  }

  readonly figures: FigureSource = async (revision, { windowMs, start, end, stepMs }) => {
    const figures = new Map<number, Figures>();
    for (let until = start; until <= end; until += stepMs) {
      const within = this.#samples.get(revision)?.filter(({ time }) => time > until - windowMs && time <= until) ?? [];
      if (within.length === 0) continue;
      const latencies = Float64Array.from(within, ({ latencyMs }) => latencyMs).sort();
      const errors = within.filter(({ failed }) => failed).length;
      figures.set(until, {
        requests: within.length,
        errors,
        latencyMs: latencies[Math.ceil(within.length * 0.95) - 1],
      });
    }
    return figures;
  };
}
