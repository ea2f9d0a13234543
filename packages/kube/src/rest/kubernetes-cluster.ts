import { endSpan, type Metrics, startClientSpan, within } from "@flyte-apps/server";
import {
  ALL_NAMESPACES,
  type CallOptions,
  type Cluster,
  ClusterError,
  type DeleteOptions,
  type ListOptions,
  type LogOptions,
  type Page,
  type Resource,
  type Resources,
  type Selector,
  type WatchEvent,
  type WriteOptions,
} from "../cluster.ts";
import { KINDS } from "../kinds.ts";
import type { ObjectMeta } from "../objects.ts";
import { type ApiConnection, type ApiRequest, asClusterError, ObjectNotFound } from "./api-connection.ts";

const PAGE_SIZE = 250;
const READ_TIMEOUT_MS = 4000;
/** Admission webhooks get 10 s by default, and a long list needs as much. */
const SLOW_TIMEOUT_MS = 12_000;
/** The API server ends each watch after this long, so a longer silence means that the connection has stalled. */
const WATCH_SECONDS = 10;

type Call = Pick<ApiRequest, "method" | "path" | "query" | "body" | "signal">;

type RequestSeconds = ReturnType<typeof requestSeconds>;

export function requestSeconds(metrics: Metrics) {
  const help = "Kubernetes requests until their headers; status 0 is no answer";
  return metrics.histogram("kubernetes_request_duration_seconds", help, ["verb", "resource", "status"]);
}

export class KubernetesCluster implements Cluster {
  readonly namespace: string;
  readonly #api: ApiConnection;
  readonly #seconds: RequestSeconds;

  constructor(api: ApiConnection, namespace: string, seconds: RequestSeconds) {
    this.namespace = namespace;
    this.#api = api;
    this.#seconds = seconds;
  }

  in(namespace: string): KubernetesCluster {
    return new KubernetesCluster(this.#api, namespace, this.#seconds);
  }

  /** Any request that the `Cluster` interface has no method for. */
  async request<T>(verb: string, resource: string, call: Call): Promise<T> {
    const timeout = verb === "get" ? READ_TIMEOUT_MS : SLOW_TIMEOUT_MS;
    const body = await this.#send(verb, resource, { ...call, headersTimeout: timeout, bodyTimeout: timeout });
    return body.json().catch((error) => Promise.reject(asClusterError(error))) as Promise<T>;
  }

  async list<R extends Resource>(resource: R, selector: Selector, options: ListOptions = {}) {
    const resourceVersion = options.mayLag ? "0" : undefined;
    const query = { ...selectorQuery(selector), limit: PAGE_SIZE, continue: options.continue, resourceVersion };
    type List = { items: Resources[R][] | null; metadata: Omit<Page<never>, "items"> };
    const call = { method: "GET", path: this.#path(resource), query, signal: options.signal };
    const { items, metadata } = await this.request<List>("list", resource, call);
    return { items: items ?? [], resourceVersion: metadata.resourceVersion, continue: metadata.continue || undefined };
  }

  async *watch<R extends Resource>(resource: R, selector: Selector, resourceVersion: string, signal: AbortSignal) {
    const query = {
      ...selectorQuery(selector),
      resourceVersion,
      watch: true,
      allowWatchBookmarks: true,
      timeoutSeconds: WATCH_SECONDS,
    };
    const call = { method: "GET", path: this.#path(resource), query, signal };
    let partial = "";
    for await (const chunk of this.#stream("watch", resource, call, (WATCH_SECONDS + 3) * 1000)) {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const event = JSON.parse(line);
        if (event.type === "ERROR") throw new ClusterError(event.object.code, event.object.message);
        yield event as WatchEvent<Resources[R]>;
      }
    }
  }

  get<R extends Resource>(resource: R, name: string, { signal }: CallOptions = {}) {
    const call = { method: "GET", path: this.#path(resource, name), signal };
    return this.request<Resources[R]>("get", resource, call).catch(ignoreMissing);
  }

  create<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions) {
    return this.#write("create", resource, "POST", this.#path(resource), { ...KINDS[resource], ...object }, options);
  }

  update<R extends Resource>(resource: R, object: Resources[R], options?: WriteOptions) {
    const path = this.#path(resource, object.metadata.name);
    const body = { ...KINDS[resource], ...object, metadata: untracked(object.metadata) };
    return this.#write("update", resource, "PUT", path, body, options);
  }

  patch<R extends Resource>(resource: R, name: string, patch: object, options?: WriteOptions) {
    return this.#write("patch", resource, "PATCH", this.#path(resource, name), patch, options);
  }

  updateStatus<R extends Resource>(resource: R, object: Resources[R], options?: CallOptions) {
    const path = `${this.#path(resource, object.metadata.name)}/status`;
    return this.#write("update", resource, "PUT", path, { ...KINDS[resource], ...object }, options);
  }

  async delete(
    resource: Resource,
    name: string,
    { uid, resourceVersion, gracePeriodSeconds, signal }: DeleteOptions = {},
  ) {
    const body = { propagationPolicy: "Background", gracePeriodSeconds, preconditions: { uid, resourceVersion } };
    const call = { method: "DELETE", path: this.#path(resource, name), body, signal };
    await this.request("delete", resource, call).catch(ignoreMissing);
  }

  logs(pod: string, { signal, ...options }: LogOptions): AsyncIterable<string> {
    const call = {
      method: "GET",
      path: `${this.#path("pods", pod)}/log`,
      query: { ...options, timestamps: true },
      signal,
    };
    return this.#stream("get", "pods/log", call, options.follow ? 0 : SLOW_TIMEOUT_MS);
  }

  close(): Promise<void> {
    return this.#api.close();
  }

  #path(resource: Resource, name?: string): string {
    const { apiVersion } = KINDS[resource];
    const scope = resource === "namespaces" || this.namespace === ALL_NAMESPACES ? "" : `/namespaces/${this.namespace}`;
    const plural = resource === "coreservices" ? "services" : resource;
    const collection = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`;
    return name === undefined ? collection : `${collection}/${encodeURIComponent(name)}`;
  }

  #write<R extends Resource>(
    verb: string,
    resource: R,
    method: string,
    path: string,
    body: object,
    options?: WriteOptions,
  ) {
    // Without strict validation, Kubernetes drops fields that it does not know in silence.
    const query = { fieldValidation: "Strict", dryRun: options?.dryRun ? "All" : undefined };
    return this.request<Resources[R]>(verb, resource, { method, path, query, body, signal: options?.signal });
  }

  async *#stream(verb: string, resource: string, call: Call, bodyTimeout: number): AsyncGenerator<string> {
    const body = await this.#send(verb, resource, { ...call, headersTimeout: READ_TIMEOUT_MS, bodyTimeout });
    const decoder = new TextDecoder();
    try {
      for await (const chunk of body) yield decoder.decode(chunk, { stream: true });
    } catch (error) {
      throw asClusterError(error);
    }
  }

  async #send(verb: string, resource: string, call: ApiRequest) {
    const span = startClientSpan(`kubernetes ${verb} ${resource}`, {
      "http.request.method": call.method,
      "url.path": call.path,
    });
    const stopTimer = this.#seconds.startTimer();
    let failure: string | undefined;
    try {
      return await within(span, () => this.#api.send(call));
    } catch (error) {
      failure = String(asClusterError(error).status);
      throw error;
    } finally {
      stopTimer({ verb, resource, status: failure ?? "ok" });
      endSpan(span, failure);
    }
  }
}

/**
 * Tracking who set each field is half of what the API server spends on an update, and only server-side apply needs it.
 * One empty entry ends it for the object, until someone applies.
 */
function untracked(metadata: ObjectMeta): ObjectMeta {
  const { managedFields } = metadata;
  const isNeedless = managedFields?.every(({ operation }) => operation !== "Apply");
  return isNeedless ? { ...metadata, managedFields: [{}] } : metadata;
}

function ignoreMissing(error: unknown): undefined {
  if (!(error instanceof ObjectNotFound)) throw error;
}

function selectorQuery({ labels = {}, fields = {} }: Selector) {
  const join = (terms: typeof labels) => Object.entries(terms).map(selectorTerm).join(",") || undefined;
  return { labelSelector: join(labels), fieldSelector: join(fields) };
}

function selectorTerm([key, value]: [string, string | string[] | boolean]): string {
  if (typeof value === "boolean") return value ? key : `!${key}`;
  return Array.isArray(value) ? `${key} in (${value.join(",")})` : `${key}=${value}`;
}
