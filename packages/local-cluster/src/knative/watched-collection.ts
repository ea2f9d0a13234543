import {
  ALL_NAMESPACES,
  type Cluster,
  Informer,
  type KubeObject,
  objectKey,
  type Resource,
  type Resources,
} from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";

export interface CollectionOptions {
  cluster: Cluster;
  logger: Logger;
  serves: (namespace: string) => boolean;
  /** The name of the KService that an object belongs to, if any. */
  serviceOf: (object: KubeObject) => string | undefined;
  /** Here and below, a KService is given by its `objectKey`. */
  onChange: (service: string) => void;
}

/** A collection, grouped by KService, that knows when it has yet to show our own writes. */
export class WatchedCollection<R extends Resource> {
  readonly informer: Informer<R>;
  readonly #groups = new Map<string, Map<string, Resources[R]>>();
  readonly #awaitedVersions = new Map<string, bigint>();
  readonly #options: CollectionOptions;

  constructor(resource: R, options: CollectionOptions) {
    const { cluster, logger } = options;
    this.#options = options;
    this.informer = new Informer({
      cluster: cluster.in(ALL_NAMESPACES),
      resource,
      selector: {},
      onChange: (current, previous) => {
        if (previous) this.#regroup(previous, (group) => group.delete(previous.metadata.name));
        if (current) this.#regroup(current, (group) => group.set(current.metadata.name, current));
      },
      onError: (err) => logger.warn({ err, resource }, "the reconciler lost its watch"),
    });
  }

  ofService(service: string): Resources[R][] {
    return [...(this.#groups.get(service)?.values() ?? [])];
  }

  /** The KService is not current until this write of ours shows. Acting sooner could make the same pod twice. */
  noteWrite(written: Resources[R]): void {
    const service = this.#serviceKeyOf(written);
    if (service) this.#awaitedVersions.set(service, BigInt(written.metadata.resourceVersion ?? 0));
  }

  isCurrent(service: string): boolean {
    if (!this.informer.synced || this.informer.version < (this.#awaitedVersions.get(service) ?? 0n)) return false;
    this.#awaitedVersions.delete(service);
    return true;
  }

  #serviceKeyOf(object: KubeObject): string | undefined {
    const { namespace = "" } = object.metadata;
    const name = this.#options.serviceOf(object);
    return name && this.#options.serves(namespace) ? objectKey({ namespace, name }) : undefined;
  }

  #regroup(object: Resources[R], change: (group: Map<string, Resources[R]>) => void): void {
    const service = this.#serviceKeyOf(object);
    if (!service) return;
    const group = this.#groups.get(service) ?? new Map();
    change(group);
    if (group.size > 0) this.#groups.set(service, group);
    else this.#groups.delete(service);
    this.#options.onChange(service);
  }
}
