import type {
  Cluster,
  KService,
  KubeEvent,
  KubeObject,
  Pod,
  Resource,
  Resources,
  Revision,
  Selector,
} from "@flyte-apps/kube";
import { deploymentName, Informer, KNATIVE } from "@flyte-apps/kube";
import { covers, later, type Position } from "@flyte-apps/server";
import { Notifier, unavailable } from "@flyte-apps/shared";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { belongsTo, type Workload } from "../model/status/workload.ts";
import { isIdle } from "../model/stored/idle-template.ts";
import { FLYTE_KEYS } from "../model/stored/names.ts";
import { Groups } from "./groups.ts";
import { trimEvent, trimPod, trimRevision, trimService } from "./trim.ts";

export interface ViewListener {
  /** These KServices, or what belongs to them, changed. Called before anyone can see the new position. */
  onChange(names: Set<string>): void;
  onError(resource: Resource, error: unknown): void;
}

/** A replica cut off from Kubernetes for this long steps aside for one that is not. */
const MAX_SILENCE_MS = 30_000;
const CATCH_UP_MS = 500;
const CATCH_UP_AFTER_RECONNECT_MS = 2000;

const ownerOf = (child: KubeObject | undefined) => child?.metadata.labels?.[KNATIVE.service];

/** The pod that an event is about, or for a ReplicaSet, its Deployment. */
function subjectOf({ involvedObject: { kind, name = "" } }: KubeEvent): string {
  return kind === "ReplicaSet" ? name.slice(0, name.lastIndexOf("-")) : name;
}

/** The informers, joined by KService name, and how far into the cluster's history they have come. */
export class ClusterView {
  readonly progress = new Notifier();
  readonly informers;
  readonly #revisions = new Groups<Revision>(ownerOf);
  readonly #pods = new Groups<Pod>(ownerOf);
  readonly #revisionsByDeployment = new Groups<Revision>(({ metadata }) => deploymentName(metadata.name));
  readonly #warnings = new Groups<KubeEvent>(subjectOf);
  #changed = new Set<string>();
  #written: Position = [];
  #lastReconnect = 0;

  constructor(cluster: Cluster, listener: ViewListener) {
    const inform = <R extends Resource>(
      resource: R,
      selector: Selector,
      trim: (object: Resources[R]) => Resources[R],
      serviceOf: (object: Resources[R]) => string | undefined,
      ...groups: Groups<Resources[R]>[]
    ) =>
      new Informer({
        cluster,
        resource,
        selector,
        trim,
        onChange: (current, previous) => {
          for (const group of groups) {
            if (previous) group.remove(previous);
            if (current) group.add(current);
          }
          for (const name of [previous && serviceOf(previous), current && serviceOf(current)])
            if (name) this.#changed.add(name);
        },
        onProgress: () => {
          if (!this.#all.every(({ synced }) => synced)) return;
          const changed = this.#changed;
          this.#changed = new Set();
          listener.onChange(changed);
          this.progress.notify();
        },
        onError: (error) => listener.onError(resource, error),
      });
    const children = { labels: { [KNATIVE.service]: true } } as const;
    const pods = inform("pods", children, trimPod, ownerOf, this.#pods);
    const ownerOfSubject = (event: KubeEvent) =>
      ownerOf(pods.objects.get(subjectOf(event)) ?? this.#revisionsByDeployment.of(subjectOf(event))[0]);
    // Their order is that of the marks in a position, with the collection that we write first.
    this.informers = {
      services: inform(
        "services",
        { labels: { [FLYTE_KEYS.managed]: "true" } },
        trimService,
        ({ metadata }) => metadata.name,
      ),
      revisions: inform("revisions", children, trimRevision, ownerOf, this.#revisions, this.#revisionsByDeployment),
      pods,
      events: inform("events", { fields: { type: "Warning" } }, trimEvent, ownerOfSubject, this.#warnings),
    };
  }

  get #all(): Omit<Informer<Resource>, "objects">[] {
    return Object.values(this.informers);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#all.map((informer) => informer.run(signal)));
  }

  service(name: string): KService | undefined {
    const service = this.informers.services.objects.get(name);
    return service?.metadata.deletionTimestamp ? undefined : service;
  }

  /** The KService that a Revision belongs to. */
  serviceOf(revision: string): KService | undefined {
    return this.service(ownerOf(this.informers.revisions.objects.get(revision)) ?? "");
  }

  workload(service: KService): Workload {
    const own = (child: KubeObject) => belongsTo(service, child);
    // A stop's pod never runs, so it is no replica.
    const pods = this.#pods.of(service.metadata.name).filter((pod) => own(pod) && !isIdle(pod));
    const revisions = this.#revisions.of(service.metadata.name).filter(own);
    const subjects = [
      ...pods.map(({ metadata }) => metadata.name),
      ...revisions.map(({ metadata }) => deploymentName(metadata.name)),
    ];
    return { service, revisions, pods, warnings: subjects.flatMap((subject) => this.#warnings.of(subject)) };
  }

  get position(): Position {
    return Object.values(this.informers).map(({ version, newest, objects }) => ({
      version,
      newest,
      count: objects.size,
    }));
  }

  /** What a reader must have seen to show nothing older than this replica has shown or written. */
  get promised(): Position {
    return later(this.position, this.#written);
  }

  noteWritten({ metadata }: KService): void {
    const version = BigInt(metadata.resourceVersion ?? 0);
    this.#written = later(this.#written, [{ version, newest: version, count: -1 }]);
  }

  /** Why the view must not answer reads now, if there is a reason. */
  get problem(): Error | undefined {
    const lost = this.#all.find(
      ({ synced, lastContact }) => !synced || performance.now() - lastContact > MAX_SILENCE_MS,
    );
    if (!lost) return undefined;
    if (lost.lastError) return explainClusterError(lost.lastError);
    return unavailable(
      lost.synced ? "the data plane has lost contact with Kubernetes" : "the data plane is still reading the cluster",
    );
  }

  /** Waits until the view has seen `floor` and this replica's own writes. */
  catchUp(floor: Position, signal: AbortSignal): Promise<void> {
    const needed = later(floor, this.#written);
    return this.until(() => covers(this.position, needed), signal);
  }

  /** Waits for a change that is known to have happened. */
  async until(arrived: () => boolean, signal: AbortSignal): Promise<void> {
    const { problem } = this;
    if (problem) throw problem;
    if (await this.progress.until(arrived, CATCH_UP_MS, signal)) return;
    if (performance.now() - this.#lastReconnect > CATCH_UP_AFTER_RECONNECT_MS) {
      this.#lastReconnect = performance.now();
      for (const informer of this.#all) informer.reconnect();
    }
    if (await this.progress.until(arrived, CATCH_UP_AFTER_RECONNECT_MS, signal)) return;
    throw unavailable("the data plane has fallen behind Kubernetes");
  }
}
