import { beside, type Cluster, conditionOf, hasStatus, type Pod, type Revision } from "@flyte-apps/kube";
import { toConditions } from "../conditions.ts";
import { deleteAll } from "./garbage.ts";
import { buildPod, RETIRED } from "./manifests.ts";
import { recordRefusal } from "./refusal-event.ts";
import { isReady } from "./revision-status.ts";
import { fitsNode, UNSCHEDULABLE } from "./scheduling.ts";
import type { WatchedObjects } from "./watched-objects.ts";

export interface DeployerOptions {
  cluster: Cluster;
  nodeName: string;
  usesFixedPort: (pod: Pod) => boolean;
  keepsLastRun?: boolean;
}

/** Plays a Revision's Deployment and the scheduler. */
export class Deployer {
  readonly #options: DeployerOptions;
  readonly #watched: WatchedObjects;

  constructor(options: DeployerOptions, watched: WatchedObjects) {
    this.#options = options;
    this.#watched = watched;
  }

  /**
   * Makes and deletes pods until there are `desired`. A Revision is `idle` when it has the traffic and there is none.
   * Returns the API server's message if it refuses a pod.
   */
  async scale(revision: Revision, desired: number, { idle }: { idle: boolean }): Promise<string | undefined> {
    const { cluster, usesFixedPort, keepsLastRun } = this.#options;
    const isServing = (pod: Pod) => Number(isReady(pod) || usesFixedPort(pod));
    const pods = this.#watched.podsOf(revision).sort((a, b) => isServing(b) - isServing(a));
    const surplus = pods.splice(desired);
    const lastRun = keepsLastRun && idle && fitsNode(revision.spec) ? surplus.shift() : undefined;
    if (lastRun) await this.#retire(lastRun);
    await deleteAll(cluster, "pods", idle ? surplus : [...surplus, ...this.#watched.retiredPodsOf(revision)]);
    if (!fitsNode(revision.spec)) await this.#markUnschedulable(pods);
    return this.#create(revision, desired - pods.length);
  }

  async #create(revision: Revision, count: number): Promise<string | undefined> {
    const { cluster, nodeName } = this.#options;
    try {
      for (let made = 0; made < count; made++) {
        this.#watched.pods.noteWrite(await beside(cluster, revision).create("pods", buildPod(revision, nodeName)));
      }
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 400, 403, 422)) throw error;
      // With the pod's random name in it, each try would change the status and so cause the next try.
      const refusal = error.message.replace(/-deployment-[0-9a-f]+/g, "");
      await recordRefusal(cluster, revision, refusal);
      return refusal;
    }
  }

  async #retire(pod: Pod): Promise<void> {
    const patch = { metadata: { annotations: { [RETIRED]: "true" } } };
    this.#watched.pods.noteWrite(await beside(this.#options.cluster, pod).patch("pods", pod.metadata.name, patch));
  }

  async #markUnschedulable(pods: Pod[]): Promise<void> {
    const status = { phase: "Pending", conditions: toConditions({ PodScheduled: UNSCHEDULABLE }) };
    for (const pod of pods.filter((pod) => !conditionOf(pod, "PodScheduled"))) {
      this.#watched.pods.noteWrite(await beside(this.#options.cluster, pod).updateStatus("pods", { ...pod, status }));
    }
  }
}
