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
import { ALL_NAMESPACES, deploymentName, Informer, KNATIVE, objectKey } from "@flyte-apps/kube";
import { covers, later, type Position } from "@flyte-apps/server";
import { type AppName, Notifier, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { belongsTo, type Workload } from "../model/status/workload.ts";
import { isIdle } from "../model/stored/idle-template.ts";
import { ownerAmong } from "../model/stored/move-state.ts";
import { FLYTE_KEYS, kserviceNames } from "../model/stored/names.ts";
import { stores } from "../model/stored/stored-app.ts";
import { isOurs } from "../model/tenancy.ts";
import { Groups } from "./groups.ts";
import { RecentServices } from "./recent-services.ts";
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

const isBeside = (one: KubeObject) => (other: KubeObject) => one.metadata.namespace === other.metadata.namespace;

/** The pod that an event is about, or for a ReplicaSet, its Deployment. */
function subjectOf({ involvedObject: { kind, name = "" } }: KubeEvent): string {
  return kind === "ReplicaSet" ? name.slice(0, name.lastIndexOf("-")) : name;
}

/**
 * The informers, joined by KService name, and how far into the cluster's history they have come. With tenants they
 * follow all namespaces, so there are four watches however many tenants there are.
 */
export class ClusterView {
  readonly progress = new Notifier();
  readonly informers;
  readonly #services: Groups<KService>;
  readonly #revisions = new Groups<Revision>(ownerOf);
  readonly #pods = new Groups<Pod>(ownerOf);
  readonly #revisionsByDeployment = new Groups<Revision>(({ metadata }) => deploymentName(metadata.name));
  readonly #warnings = new Groups<KubeEvent>(subjectOf);
  readonly #recent = new RecentServices();
  #changed = new Set<string>();
  #written: Position = [];
  #lastReconnect = 0;

  constructor(home: Cluster, settings: Settings, listener: ViewListener) {
    const cluster = settings.tenants.enabled ? home.in(ALL_NAMESPACES) : home;
    this.#services = new Groups<KService>((service) => (isOurs(service, settings) ? service.metadata.name : undefined));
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
    const ownerOfSubject = (event: KubeEvent) => {
      const name = subjectOf(event);
      const pod = pods.objects.get(objectKey({ namespace: event.metadata.namespace, name }));
      return ownerOf(pod ?? this.#revisionsByDeployment.of(name).find(isBeside(event)));
    };
    // Their order is that of the marks in a position, with the collection that we write first.
    this.informers = {
      services: inform(
        "services",
        { labels: { [FLYTE_KEYS.managed]: "true" } },
        (service) => {
          this.#recent.note(service);
          return trimService(service);
        },
        ({ metadata }) => metadata.name,
        this.#services,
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

  /** The KService of this name that is an app. */
  service(name: string): KService | undefined {
    const service = ownerAmong(this.copiesOf(name));
    return service?.metadata.deletionTimestamp ? undefined : service;
  }

  serviceFor(id: AppName): KService | undefined {
    return kserviceNames(id)
      .map((name) => this.service(name))
      .find((service) => service && stores(service, id));
  }

  /** The whole of a KService that the view shows, if it has changed lately. It too may be outdated. */
  whole(seen: KService): KService | undefined {
    return this.#recent.noOlderThan(seen);
  }

  /** Every app's KService. */
  *services(): Generator<KService> {
    for (const name of this.#services.owners()) {
      const service = this.service(name);
      if (service) yield service;
    }
  }

  /** All of ours with this name, oldest first. An app has two while it moves. */
  copiesOf(name: string): KService[] {
    return this.#services.of(name);
  }

  /** All pods that are labelled with this KService name, in any namespace and whoever made them. */
  podsOf(name: string): Pod[] {
    return this.#pods.of(name);
  }

  /** The KService that a Revision belongs to. */
  serviceOf(revision: string): KService | undefined {
    for (const named of this.#revisionsByDeployment.of(deploymentName(revision))) {
      const service = this.service(ownerOf(named) ?? "");
      if (service && belongsTo(service, named)) return service;
    }
    return undefined;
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
    const warnings = subjects.flatMap((subject) => this.#warnings.of(subject)).filter(isBeside(service));
    return { service, revisions, pods, warnings };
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

  noteWritten(service: KService): void {
    this.#recent.note(service);
    const version = BigInt(service.metadata.resourceVersion ?? 0);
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
