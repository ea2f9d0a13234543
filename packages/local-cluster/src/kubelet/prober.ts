import { type PodContainer, type Probe, QUEUE_PROXY } from "@flyte-apps/kube";
import { Notifier, pause } from "@flyte-apps/shared";

const DEFAULT_PERIOD_SECONDS = 10;
const DEFAULT_FAILURE_THRESHOLD = 3;
/** Knative tries a readiness probe with no period this often, until it passes. */
const EAGER_PERIOD_MS = 100;
/** How long the kubelet waits for the queue-proxy while that is trying. */
const QUEUE_PROXY_TIMEOUT_MS = 1000;

export interface ProbeFailure {
  kind: "Startup" | "Liveness" | "Readiness";
  /** The container that Kubernetes would name. */
  container?: string;
  detail: string;
}

export interface ProberOptions {
  container: PodContainer;
  /** Resolves to why the probe failed, or to undefined if it passed. */
  check: (probe: Probe) => Promise<string | undefined>;
  /** Resolves once the app listens, which is worth an early readiness probe. */
  listening: Promise<unknown>;
  onReadiness: (ready: boolean) => void;
  onFailure: (failure: ProbeFailure) => void;
  /** Ends the run, which is then restarted. */
  kill: () => void;
  /** Aborts when the run has ended. */
  signal: AbortSignal;
}

/** Runs the probes of one run of a container, as the kubelet and Knative's queue-proxy do between them. */
export class Prober {
  readonly #options: ProberOptions;
  readonly #startedAt = performance.now();

  constructor(options: ProberOptions) {
    this.#options = options;
  }

  /** Resolves when the run has ended or was killed. */
  async run(): Promise<void> {
    const { startupProbe, livenessProbe, readinessProbe } = this.#options.container;
    if (startupProbe && !(await this.#killUnlessPassing("Startup", startupProbe))) return;
    await Promise.all([
      // Knative points a liveness probe at the app's port, whichever it names.
      livenessProbe && this.#killUnlessPassing("Liveness", onDeclaredPort(livenessProbe)),
      this.#followReadiness(readinessProbe ?? {}),
    ]);
  }

  /** A startup probe ends at its first pass, and only then is the result true. A liveness probe goes on. */
  async #killUnlessPassing(kind: "Startup" | "Liveness", probe: Probe): Promise<boolean> {
    const { container, check, onFailure, kill, signal } = this.#options;
    await this.#awaitInitialDelay(probe);
    for (let failures = 0; !signal.aborted; await pause(periodMs(probe), signal)) {
      const failure = await check(probe);
      if (signal.aborted) break;
      if (failure === undefined) {
        if (kind === "Startup") return true;
        failures = 0;
        continue;
      }
      onFailure({ kind, container: container.name, detail: failure });
      if (++failures < failureThreshold(probe)) continue;
      kill();
      break;
    }
    return false;
  }

  async #followReadiness(probe: Probe): Promise<void> {
    const { check, listening, onReadiness, signal } = this.#options;
    const listens = new Notifier();
    void listening.then(() => listens.notify());
    await this.#awaitInitialDelay(probe);
    let [ready, passes, failures] = [false, 0, 0];
    let reportAt = performance.now() + (probe.periodSeconds ? 0 : QUEUE_PROXY_TIMEOUT_MS);
    while (!signal.aborted) {
      const failure = await check(probe);
      if (signal.aborted) return;
      [passes, failures] = failure === undefined ? [passes + 1, 0] : [0, failures + 1];
      if (ready ? failures >= failureThreshold(probe) : passes >= (probe.successThreshold || 1)) {
        ready = !ready;
        onReadiness(ready);
      }
      if (failure !== undefined && performance.now() >= reportAt) {
        reportAt = performance.now() + periodMs(probe);
        this.#reportUnready(probe, failure);
      }
      await listens.next(signal, ready || probe.periodSeconds ? periodMs(probe) : EAGER_PERIOD_MS);
    }
  }

  /** The queue-proxy makes all readiness probes but commands. The kubelet sees only its answer, and not the cause. */
  #reportUnready(probe: Probe, failure: string): void {
    const { container, onFailure } = this.#options;
    const seenByKubelet = probe.periodSeconds
      ? "HTTP probe failed with statuscode: 503"
      : 'Get "http://127.0.0.1:8012/": context deadline exceeded (Client.Timeout exceeded while awaiting headers)';
    if (probe.exec) onFailure({ kind: "Readiness", container: container.name, detail: failure });
    else onFailure({ kind: "Readiness", container: QUEUE_PROXY, detail: seenByKubelet });
  }

  async #awaitInitialDelay({ initialDelaySeconds = 0 }: Probe): Promise<void> {
    const left = this.#startedAt + initialDelaySeconds * 1000 - performance.now();
    if (left > 0) await pause(left, this.#options.signal);
  }
}

function periodMs({ periodSeconds }: Probe): number {
  return (periodSeconds || DEFAULT_PERIOD_SECONDS) * 1000;
}

function failureThreshold(probe: Probe): number {
  return probe.failureThreshold || DEFAULT_FAILURE_THRESHOLD;
}

function onDeclaredPort(probe: Probe): Probe {
  return { ...probe, httpGet: probe.httpGet && { ...probe.httpGet, port: 0 }, tcpSocket: probe.tcpSocket && {} };
}
