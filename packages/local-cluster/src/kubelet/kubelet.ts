import { ClusterError, Informer, KNATIVE, type LogOptions, type Pod, WorkQueue } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { sameJson } from "../json.ts";
import { isRetired } from "../knative/manifests.ts";
import type { Host } from "./launch.ts";
import { PodRunner } from "./pod-runner.ts";
import { podStatus } from "./pod-status.ts";
import { recordProbeFailure } from "./probe-events.ts";
import { Reaper } from "./reaper.ts";

export interface KubeletOptions extends Host {
  logger: Logger;
  nodeName: string;
  onChange: () => void;
}

/** Runs the pods of one node as child processes, and reports their status. */
export class Kubelet {
  readonly #options: KubeletOptions;
  readonly #informer: Informer<"pods">;
  readonly #queue: WorkQueue;
  readonly #reaper = new Reaper();
  /** By pod name, which is random and so never used twice. */
  readonly #runners = new Map<string, PodRunner>();
  /** An API server adds defaults to a status, so what it holds cannot be compared with ours. */
  readonly #reported = new WeakMap<PodRunner, unknown>();

  constructor(options: KubeletOptions) {
    const { cluster, logger, nodeName } = options;
    this.#options = options;
    this.#queue = new WorkQueue((name) => this.#sync(name), logger);
    this.#informer = new Informer({
      cluster,
      resource: "pods",
      selector: { fields: { "spec.nodeName": nodeName } },
      onChange: (current, previous) => {
        const name = (current ?? previous)?.metadata.name ?? "";
        // A forced deletion does not wait for requests, even if a gentle one has begun to.
        if (!current) void this.#runners.get(name)?.stop({ drain: false });
        this.#queue.add(name);
      },
      onError: (err) => logger.warn({ err }, "the kubelet lost its watch"),
    });
  }

  /** Resolves once `signal` has aborted and every process has ended. */
  async run(signal: AbortSignal): Promise<void> {
    await this.#informer.run(signal);
    await Promise.all([this.#queue.close(), ...this.#runners.values().map((runner) => runner.stop({ drain: false }))]);
    await this.#reaper.close();
  }

  runnerOf(pod: Pod): PodRunner | undefined {
    return this.#runners.get(pod.metadata.name);
  }

  logs(pod: string, options: LogOptions): AsyncIterable<string> {
    const runner = this.#runners.get(pod);
    if (runner) return runner.logs(options);
    throw new ClusterError(
      400,
      `container "${options.container}" in pod "${pod}" is waiting to start: ContainerCreating`,
    );
  }

  async #sync(name: string): Promise<void> {
    const { cluster } = this.#options;
    const pod = this.#informer.objects.get(name);
    if (!pod || pod.metadata.deletionTimestamp) {
      await this.#runners.get(name)?.stop({ drain: true });
      if (pod) await cluster.delete("pods", name, { uid: pod.metadata.uid, gracePeriodSeconds: 0 });
      this.#runners.delete(name);
      return;
    }
    const runner = this.#runners.get(name) ?? this.#start(pod);
    if (isRetired(pod)) await runner.stop({ drain: true });
    const report = { container: runner.status(), finished: isRetired(pod) };
    if (sameJson(report, this.#reported.get(runner))) return;
    await cluster.updateStatus("pods", { ...pod, status: podStatus(pod, report.container) });
    this.#reported.set(runner, report);
  }

  #start(pod: Pod): PodRunner {
    const { cluster, logger, onChange } = this.#options;
    const { name } = pod.metadata;
    const appOf = ({ metadata }: Pod) => metadata.labels?.[KNATIVE.service];
    if (pod.spec && pod.spec.containers.length > 1)
      logger.warn({ pod: name }, "the local cluster does not run sidecars");
    const runner = new PodRunner(pod, {
      host: this.#options,
      reaper: this.#reaper,
      isPortTaken: (port) =>
        this.#runners.values().some((other) => other.fixedPort === port && appOf(other.pod) === appOf(pod)),
      onChange: () => {
        this.#queue.add(name);
        onChange();
      },
      onProbeFailure: (failure) =>
        recordProbeFailure(cluster, pod, failure).catch((err) => logger.warn({ err }, "cannot record a failed probe")),
    });
    this.#runners.set(name, runner);
    return runner;
  }
}
