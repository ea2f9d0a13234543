import { rm } from "node:fs/promises";
import {
  ClusterError,
  type ContainerState,
  type ContainerStatus,
  type LogOptions,
  type Pod,
  type PodContainer,
} from "@flyte-apps/kube";
import { Backoff, messageOf, Notifier, pause } from "@flyte-apps/shared";
import { declaredPort, servingContainer } from "../knative/manifests.ts";
import { AppProcess } from "./app-process.ts";
import { type Host, prepareLaunch } from "./launch.ts";
import { LaunchError } from "./launch-error.ts";
import { type Address, freePort } from "./ports.ts";
import type { Reaper } from "./reaper.ts";

const CRASH_BACKOFF = { firstMs: 1000, maxMs: 60_000 };
/** Short, so that an app starts soon after its missing Secret is made. */
const LAUNCH_BACKOFF = { firstMs: 250, maxMs: 2000 };
/** A run this long starts the back-off afresh. */
const HEALTHY_RUN_MS = 60_000;
const DRAIN_MS = 10_000;
const TERM_MS = 3000;

export interface RunnerOptions {
  host: Host;
  reaper: Reaper;
  /** Whether another pod of the same app listens on this declared port. */
  isPortTaken: (port: number) => boolean;
  onChange: () => void;
}

/** Keeps one pod's serving container running, as a child process. */
export class PodRunner {
  readonly pod: Pod;
  /** Set while the process accepts connections. */
  address?: Address;
  /** The declared port, while the process listens there instead of on PORT. */
  fixedPort?: number;
  readonly #container: PodContainer;
  readonly #options: RunnerOptions;
  readonly #stopping = new AbortController();
  readonly #requestEnded = new Notifier();
  readonly #finished: Promise<void>;
  #state: ContainerState = { waiting: { reason: "ContainerCreating" } };
  #lastState: ContainerState = {};
  #runs = 0;
  #current?: AppProcess;
  #previous?: AppProcess;
  #inFlight = 0;

  constructor(pod: Pod, options: RunnerOptions) {
    this.pod = pod;
    this.#container = servingContainer(pod.spec) ?? {};
    this.#options = options;
    this.#finished = this.#keepRunning();
  }

  get stopping(): boolean {
    return this.#stopping.signal.aborted;
  }

  status(): ContainerStatus {
    const { name = "", image } = this.#container;
    const restartCount = Math.max(this.#runs - 1, 0);
    return {
      name,
      image,
      // An empty one would mean that the image is being pulled.
      imageID: "local",
      ready: Boolean(this.address),
      restartCount,
      state: this.#state,
      lastState: this.#lastState,
    };
  }

  /** Counts a request, which `stop` waits for, until the returned function is called. */
  track(): () => void {
    this.#inFlight++;
    return () => {
      this.#inFlight--;
      this.#requestEnded.notify();
    };
  }

  logs(options: LogOptions): AsyncIterable<string> {
    const { name } = this.pod.metadata;
    const subject = `container "${options.container}" in pod "${name}"`;
    if (options.container !== this.#container.name) {
      throw new ClusterError(400, `${subject} does not run: the local cluster runs only "${this.#container.name}"`);
    }
    // While a container waits to restart, its last run is both the current and the previous one.
    const run = options.previous && !this.#state.waiting ? this.#previous : this.#current;
    if (run) return run.log.read(options);
    if (options.previous) throw new ClusterError(400, `previous terminated ${subject} not found`);
    throw new ClusterError(400, `${subject} is waiting to start: ${this.#state.waiting?.reason}`);
  }

  /** Lets requests finish unless `drain` is false, then sends SIGTERM and at last SIGKILL. */
  async stop({ drain }: { drain: boolean }): Promise<void> {
    this.#stopping.abort();
    const patience = AbortSignal.timeout(DRAIN_MS);
    while (drain && this.#inFlight > 0 && !patience.aborted) await this.#requestEnded.next(patience);
    this.#current?.signal("SIGTERM");
    const timer = setTimeout(() => this.#current?.signal("SIGKILL"), TERM_MS);
    await this.#finished;
    clearTimeout(timer);
  }

  async #keepRunning(): Promise<void> {
    const [crashes, failedLaunches] = [new Backoff(CRASH_BACKOFF), new Backoff(LAUNCH_BACKOFF)];
    while (!this.stopping) {
      const started = performance.now();
      try {
        await this.#runInNewFolder();
      } catch (error) {
        const reason = error instanceof LaunchError ? error.reason : "CreateContainerError";
        this.#enter({ waiting: { reason, message: messageOf(error) } });
        await failedLaunches.wait(this.#stopping.signal);
        continue;
      }
      // As in Kubernetes, the first restart comes at once, and so does one after a healthy run.
      if (this.#runs === 1 || performance.now() - started > HEALTHY_RUN_MS) crashes.reset();
      else if (!this.stopping) await this.#backOff(crashes.next());
    }
  }

  async #backOff(ms: number): Promise<void> {
    const message = `back-off ${ms / 1000}s restarting failed container=${this.#container.name} pod=${this.pod.metadata.name}`;
    this.#enter({ waiting: { reason: "CrashLoopBackOff", message } });
    await pause(ms, this.#stopping.signal);
  }

  async #runInNewFolder(): Promise<void> {
    const folder = this.#options.reaper.newFolder();
    try {
      await this.#run(folder);
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #run(folder: string): Promise<void> {
    const { host, reaper, isPortTaken, onChange } = this.#options;
    const declared = declaredPort(this.#container);
    while (isPortTaken(declared) && !this.stopping) await pause(50, this.#stopping.signal);
    const port = await freePort();
    const launch = await prepareLaunch(this.pod, this.#container, host, { port, folder });
    if (this.stopping) return;
    const run = await AppProcess.start(launch, reaper);
    [this.#previous, this.#current] = [this.#current, run];
    this.#runs++;
    this.#enter({ running: { startedAt: run.startedAt } });
    this.address = await Promise.race([run.listening(port, declared), run.ended.then(() => undefined)]);
    if (this.address && this.address.port !== port) this.fixedPort = declared;
    onChange();
    const terminated = await run.ended;
    this.address = this.fixedPort = undefined;
    this.#enter({ terminated });
  }

  #enter(state: ContainerState): void {
    if (this.#state.terminated) this.#lastState = this.#state;
    this.#state = state;
    this.#options.onChange();
  }
}
