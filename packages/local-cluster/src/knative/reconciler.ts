import { beside, type KService, objectKey, type Revision, servingContainerOf, WorkQueue } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { sameJson } from "../json.ts";
import { Autoscaler } from "./autoscaler.ts";
import { Deployer, type DeployerOptions } from "./deployer.ts";
import { collectGarbage, deleteAll } from "./garbage.ts";
import { buildRevision, declaredPort, hasTemplateOf } from "./manifests.ts";
import { isReady, podFailure, revisionStatus } from "./revision-status.ts";
import { routesOf, wantedTargets, withPortClash } from "./routes.ts";
import { scalingOf } from "./scaling.ts";
import { serviceStatus } from "./service-status.ts";
import { WatchedObjects } from "./watched-objects.ts";

const KEPT_REVISIONS = 3;
const CATCH_UP_MS = 100;
/** A refused pod may be let in later, as when a quota has room again. */
const REFUSAL_RETRY_MS = 1000;

export interface ReconcilerOptions extends DeployerOptions {
  logger: Logger;
  serves: (namespace: string) => boolean;
  onChange: () => void;
}

/** Plays Knative's controllers and autoscaler: KServices become Revisions, and Revisions become pods. */
export class Reconciler {
  readonly watched: WatchedObjects;
  readonly #options: ReconcilerOptions;
  readonly #queue: WorkQueue;
  readonly #deployer: Deployer;
  /** By the KService's `objectKey`, then by Revision uid. */
  readonly #autoscalers = new Map<string, Map<string | undefined, Autoscaler>>();

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    this.#queue = new WorkQueue((key) => this.#reconcile(key), options.logger);
    this.watched = new WatchedObjects({
      ...options,
      onChange: (key) => {
        this.#queue.add(key);
        options.onChange();
      },
    });
    this.#deployer = new Deployer(options, this.watched);
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.watched.run(signal);
    await this.#queue.close();
  }

  autoscalerOf(service: KService, revision: Revision): Autoscaler {
    const key = objectKey(service.metadata);
    const known = this.#autoscalers.get(key) ?? new Map();
    const autoscaler =
      known.get(revision.metadata.uid) ?? new Autoscaler(scalingOf(revision), () => this.#queue.add(key));
    this.#autoscalers.set(key, known.set(revision.metadata.uid, autoscaler));
    return autoscaler;
  }

  async #reconcile(key: string): Promise<void> {
    const { cluster } = this.#options;
    const { watched } = this;
    if (!watched.isCurrent(key)) return this.#queue.addAfter(key, CATCH_UP_MS);
    await collectGarbage(cluster, watched, key);
    const [service] = watched.services.ofService(key);
    const revisions = service ? watched.revisionsOf(service) : [];
    this.#forgetAutoscalers(key, revisions);
    if (!service) return;

    const [latest] = revisions;
    if (!latest || !hasTemplateOf(latest, service)) {
      watched.revisions.noteWrite(await beside(cluster, service).create("revisions", buildRevision(service)));
      return;
    }
    const routes = routesOf(service, revisions);
    const routed = revisions.filter(({ metadata }) =>
      routes.targets.some(({ revisionName }) => revisionName === metadata.name),
    );
    const wanted = wantedTargets(service);
    const isNeeded = (revision: Revision) =>
      routed.includes(revision) || wanted.some(({ revisionName }) => revisionName === revision.metadata.name);
    const fixedPortOf = (revision: Revision) => {
      const autoscaler = this.autoscalerOf(service, revision);
      autoscaler.usesFixedPort ||= watched.podsOf(revision).some(this.#options.usesFixedPort);
      const container = servingContainerOf(revision.spec);
      return autoscaler.usesFixedPort && container ? declaredPort(container) : undefined;
    };
    const latestIsStarting =
      !isReady(latest) && latest.status?.desiredReplicas !== 0 && !watched.podsOf(latest).some(podFailure);
    const awaitsLatest = wanted.some(({ revisionName }) => !revisionName);
    const wakeTimes: number[] = [];
    let clash: number | undefined;
    for (const revision of revisions) {
      const port = fixedPortOf(revision);
      // After a restart, a Revision that the traffic names must run before it can be routed again.
      const isOlder = revision !== latest && isNeeded(revision);
      // The old process has to leave a fixed port before the new one can start.
      const sharesPort = isOlder && port !== undefined && routed.includes(latest) && port === fixedPortOf(latest);
      const yields = sharesPort || (port !== undefined && awaitsLatest && latestIsStarting);
      if (sharesPort && !awaitsLatest) clash = port;
      const mayRun = isOlder ? !yields : revision === latest && (awaitsLatest || !isReady(latest) || isNeeded(latest));
      wakeTimes.push(await this.#reconcileRevision(revision, this.autoscalerOf(service, revision), mayRun));
    }
    await deleteAll(
      cluster,
      "revisions",
      revisions.slice(KEPT_REVISIONS).filter((revision) => !isNeeded(revision)),
    );
    const status = serviceStatus(
      service,
      latest,
      revisions.find(isReady),
      clash ? withPortClash(service, clash) : routes,
    );
    if (!sameJson(status, service.status)) {
      watched.services.noteWrite(await beside(cluster, service).updateStatus("services", { ...service, status }));
    }
    this.#queue.addAfter(key, Math.min(...wakeTimes) - performance.now());
  }

  /** Returns when to look again if nothing else happens. */
  async #reconcileRevision(revision: Revision, autoscaler: Autoscaler, mayRun: boolean): Promise<number> {
    const pods = this.watched.podsOf(revision);
    autoscaler.scaling = scalingOf(revision);
    const initial = autoscaler.usesFixedPort ? 1 : autoscaler.scaling.initial;
    const ready = isReady(revision) || pods.filter(isReady).length >= initial;
    if (ready && !isReady(revision)) autoscaler.holdForIdleTime(initial);
    const overdue = !ready && performance.now() >= autoscaler.deadline;
    const desired = !mayRun || overdue ? 0 : ready ? autoscaler.wanted() : initial;
    const refusal = await this.#deployer.scale(revision, desired, { idle: mayRun && ready && desired === 0 });
    const status = revisionStatus(revision, { pods, desired, ready, overdue, refusal });
    if (!sameJson(status, revision.status)) {
      this.watched.revisions.noteWrite(
        await beside(this.#options.cluster, revision).updateStatus("revisions", { ...revision, status }),
      );
    }
    if (refusal) return performance.now() + REFUSAL_RETRY_MS;
    return desired === 0 ? Infinity : ready ? autoscaler.nextDrop() : autoscaler.deadline;
  }

  #forgetAutoscalers(key: string, revisions: Revision[]): void {
    const known = this.#autoscalers.get(key);
    for (const uid of known?.keys() ?? [])
      if (!revisions.some(({ metadata }) => metadata.uid === uid)) known?.delete(uid);
    if (known?.size === 0) this.#autoscalers.delete(key);
  }
}
