import {
  type Cluster,
  conditionOf,
  hasStatus,
  type KService,
  type Pod,
  type Revision,
  WorkQueue,
} from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { toConditions } from "../conditions.ts";
import { sameJson } from "../json.ts";
import { Autoscaler } from "./autoscaler.ts";
import { collectGarbage, deleteAll } from "./garbage.ts";
import { buildPod, buildRevision, hasTemplateOf } from "./manifests.ts";
import { Observed } from "./observed.ts";
import { isReady, podFailure, revisionStatus } from "./revision-status.ts";
import { scalingOf } from "./scaling.ts";
import { fitsNode, UNSCHEDULABLE } from "./scheduling.ts";
import { serviceStatus } from "./service-status.ts";

const KEPT_REVISIONS = 3;
const CATCH_UP_MS = 100;

export interface ReconcilerOptions {
  cluster: Cluster;
  logger: Logger;
  nodeName: string;
  usesFixedPort: (pod: Pod) => boolean;
  onChange: () => void;
}

/** Plays Knative's controllers and autoscaler: KServices become Revisions, and Revisions become pods. */
export class Reconciler {
  readonly observed: Observed;
  readonly #options: ReconcilerOptions;
  readonly #queue: WorkQueue;
  /** By KService name, then by Revision uid. */
  readonly #autoscalers = new Map<string, Map<string | undefined, Autoscaler>>();

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    this.#queue = new WorkQueue((name) => this.#reconcile(name), options.logger);
    this.observed = new Observed(options.cluster, options.logger, (name) => {
      this.#queue.add(name);
      options.onChange();
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.observed.run(signal);
    await this.#queue.close();
  }

  autoscalerOf(service: KService, revision: Revision): Autoscaler {
    const { name } = service.metadata;
    const known = this.#autoscalers.get(name) ?? new Map();
    const autoscaler =
      known.get(revision.metadata.uid) ?? new Autoscaler(scalingOf(revision), () => this.#queue.add(name));
    this.#autoscalers.set(name, known.set(revision.metadata.uid, autoscaler));
    return autoscaler;
  }

  async #reconcile(name: string): Promise<void> {
    const { cluster } = this.#options;
    const { observed } = this;
    if (!observed.isCurrent(name)) return this.#queue.addAfter(name, CATCH_UP_MS);
    await collectGarbage(cluster, observed, name);
    const [service] = observed.services.of(name);
    const revisions = service ? observed.revisionsOf(service) : [];
    this.#forgetAutoscalers(name, revisions);
    if (!service) return;

    const [latest] = revisions;
    if (!latest || !hasTemplateOf(latest, service)) {
      observed.revisions.expect(await cluster.create("revisions", buildRevision(service)));
      return;
    }
    const routed = revisions.find(isReady);
    const starting =
      !isReady(latest) && latest.status?.desiredReplicas !== 0 && !observed.podsOf(latest).some(podFailure);
    const wakeTimes: number[] = [];
    for (const revision of revisions) {
      const autoscaler = this.autoscalerOf(service, revision);
      autoscaler.usesFixedPort ||= observed.podsOf(revision).some(this.#options.usesFixedPort);
      // The old process has to leave a fixed port before the new one can start.
      const mayRun = revision === latest || (revision === routed && !(starting && autoscaler.usesFixedPort));
      wakeTimes.push(await this.#reconcileRevision(revision, autoscaler, mayRun));
    }
    await deleteAll(
      cluster,
      "revisions",
      revisions.slice(KEPT_REVISIONS).filter((revision) => revision !== routed),
    );
    const status = serviceStatus(service, latest, routed);
    if (!sameJson(status, service.status)) {
      observed.services.expect(await cluster.updateStatus("services", { ...service, status }));
    }
    this.#queue.addAfter(name, Math.min(...wakeTimes) - performance.now());
  }

  /** Returns when to look again if nothing else happens. */
  async #reconcileRevision(revision: Revision, autoscaler: Autoscaler, mayRun: boolean): Promise<number> {
    const pods = this.observed.podsOf(revision);
    const initial = autoscaler.usesFixedPort ? 1 : autoscaler.scaling.initial;
    const ready = isReady(revision) || pods.filter(isReady).length >= initial;
    if (ready && !isReady(revision)) autoscaler.keep(initial);
    const overdue = !ready && performance.now() >= autoscaler.deadline;
    const desired = !mayRun || overdue ? 0 : ready ? autoscaler.wanted() : initial;
    const refusal = await this.#scale(revision, pods, desired);
    if (desired > 0 && !fitsNode(revision.spec)) await this.#markUnschedulable(pods.slice(0, desired));
    const status = revisionStatus(revision, { pods, desired, ready, overdue, refusal });
    if (!sameJson(status, revision.status)) {
      this.observed.revisions.expect(await this.#options.cluster.updateStatus("revisions", { ...revision, status }));
    }
    return desired === 0 ? Infinity : ready ? autoscaler.nextDrop() : autoscaler.deadline;
  }

  /** Returns the API server's message if it refuses the pod. */
  async #scale(revision: Revision, pods: Pod[], desired: number): Promise<string | undefined> {
    const { cluster, nodeName, usesFixedPort } = this.#options;
    const worth = (pod: Pod) => Number(isReady(pod) || usesFixedPort(pod));
    await deleteAll(cluster, "pods", pods.toSorted((a, b) => worth(b) - worth(a)).slice(desired));
    try {
      for (let count = pods.length; count < desired; count++) {
        this.observed.pods.expect(await cluster.create("pods", buildPod(revision, nodeName)));
      }
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 400, 422)) throw error;
      // Without the pod's random name, or each try would change the status and so cause the next.
      return error.message.replace(/-deployment-[0-9a-f]+/g, "");
    }
  }

  /** Plays the scheduler, for pods that no kubelet will see. */
  async #markUnschedulable(pods: Pod[]): Promise<void> {
    const status = { phase: "Pending", conditions: toConditions({ PodScheduled: UNSCHEDULABLE }) };
    for (const pod of pods.filter((pod) => !conditionOf(pod, "PodScheduled"))) {
      this.observed.pods.expect(await this.#options.cluster.updateStatus("pods", { ...pod, status }));
    }
  }

  #forgetAutoscalers(name: string, revisions: Revision[]): void {
    const known = this.#autoscalers.get(name);
    for (const uid of known?.keys() ?? [])
      if (!revisions.some(({ metadata }) => metadata.uid === uid)) known?.delete(uid);
    if (known?.size === 0) this.#autoscalers.delete(name);
  }
}
