import type {
  CoreService,
  Lease,
  LimitRange,
  Namespace,
  NetworkPolicy,
  ResourceQuota,
  RoleBinding,
  ServiceAccount,
} from "./namespace-objects.ts";
import type {
  ControllerRevision,
  KService,
  KubeEvent,
  KubeObject,
  KubeSecret,
  Pod,
  Revision,
  StringMap,
} from "./objects.ts";

/** The collections we use, by Kubernetes' plural name. `services` are Knative's, and `coreservices` its own. */
export interface Resources {
  services: KService;
  revisions: Revision;
  pods: Pod;
  events: KubeEvent;
  controllerrevisions: ControllerRevision;
  secrets: KubeSecret;
  leases: Lease;
  /** The only collection that lies in no namespace. */
  namespaces: Namespace;
  serviceaccounts: ServiceAccount;
  rolebindings: RoleBinding;
  networkpolicies: NetworkPolicy;
  resourcequotas: ResourceQuota;
  limitranges: LimitRange;
  coreservices: CoreService;
}

/** In place of a namespace, for a cluster that only lists and watches. */
export const ALL_NAMESPACES = "";

export type Resource = keyof Resources;

export interface Selector {
  /** Each label must have this value or one of these, or with `true` any value, or with `false` be missing. */
  labels?: Record<string, string | string[] | boolean>;
  /** Dotted paths, such as `involvedObject.kind`. */
  fields?: StringMap;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
}

export interface DeleteOptions extends CallOptions {
  /** Fail with 409 unless the object is still this one. */
  uid?: string;
  /** Fail with 409 if the object has changed since. */
  resourceVersion?: string;
  gracePeriodSeconds?: number;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  continue?: string;
}

export type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED"; object: T }
  | { type: "BOOKMARK"; object: { metadata: { resourceVersion?: string } } };

export interface ListOptions extends CallOptions {
  continue?: string;
  /** Lets the API server answer from its memory. Otherwise it may read the whole collection to match the labels. */
  mayLag?: boolean;
}

export interface LogOptions extends CallOptions {
  container: string;
  follow?: boolean;
  previous?: boolean;
  tailLines?: number;
  /** RFC 3339. Kubernetes rounds it down to a whole second. */
  sinceTime?: string;
}

/**
 * One namespace of Kubernetes with Knative, or a stand-in for it. Failures are `ClusterError`s.
 * Resource versions are decimal integers that grow with every write.
 */
export interface Cluster {
  readonly namespace: string;
  /** The same cluster, in another namespace or in `ALL_NAMESPACES`. */
  in(namespace: string): Cluster;
  list<R extends Resource>(resource: R, selector: Selector, options?: ListOptions): Promise<Page<Resources[R]>>;
  /** Changes after `resourceVersion`. May end at any time, and fails with 410 if that version is too old. */
  watch<R extends Resource>(
    resource: R,
    selector: Selector,
    resourceVersion: string,
    signal: AbortSignal,
  ): AsyncIterable<WatchEvent<Resources[R]>>;
  get<R extends Resource>(resource: R, name: string, options?: CallOptions): Promise<Resources[R] | undefined>;
  create<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions): Promise<Resources[R]>;
  /** Replaces all but the status. Fails with 409 if `metadata.resourceVersion` is outdated. */
  update<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions): Promise<Resources[R]>;
  /** A JSON merge patch of all but the status. A `metadata.resourceVersion` in it is a precondition. */
  patch<R extends Resource>(resource: R, name: string, patch: object, options?: WriteOptions): Promise<Resources[R]>;
  /** Replaces the status alone. For whatever plays Knative's controller or the kubelet. */
  updateStatus<R extends Resource>(resource: R, object: Resources[R], options?: CallOptions): Promise<Resources[R]>;
  /** Succeeds if the object is gone already. */
  delete(resource: Resource, name: string, options?: DeleteOptions): Promise<void>;
  /** Text in chunks of any size. Each line starts with an RFC 3339 time in nanoseconds and a space. */
  logs(pod: string, options: LogOptions): AsyncIterable<string>;
}

/** A refusal with the API server's HTTP status, or with status 0, no answer at all. */
export class ClusterError extends Error {
  readonly status: number;

  constructor(status: number, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ClusterError {
  return error instanceof ClusterError && statuses.includes(error.status);
}

/** Succeeds if the cluster's namespace is there already. */
export async function createNamespace(cluster: Cluster): Promise<void> {
  await cluster.create("namespaces", { metadata: { name: cluster.namespace } }).catch((error) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

/** The cluster in the namespace that an object lies in. */
export function beside(cluster: Cluster, { metadata }: KubeObject): Cluster {
  return cluster.in(metadata.namespace ?? cluster.namespace);
}

/** Fails with 409 if the object is no longer as it was seen. */
export function deleteUnchanged(
  cluster: Cluster,
  resource: Resource,
  { metadata }: KubeObject,
  signal: AbortSignal,
): Promise<void> {
  const { name, uid, resourceVersion } = metadata;
  return cluster.delete(resource, name, { uid, resourceVersion, signal });
}

/** The objects of every page. */
export async function* listAll<R extends Resource>(
  cluster: Cluster,
  resource: R,
  selector: Selector,
  signal?: AbortSignal,
): AsyncGenerator<Resources[R]> {
  let page: Page<Resources[R]> | undefined;
  do {
    page = await cluster.list(resource, selector, { signal, continue: page?.continue });
    yield* page.items;
  } while (page.continue);
}
