import { once } from "node:events";
import { type Cluster, deleteUnchanged, hasStatus, type KubeSecret, listAll, WorkQueue } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { Backoff, messageOf } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { AppIndex } from "../index/app-index.ts";
import { usesBucketProxy } from "../model/bucket-folders.ts";
import { contentDigest, providedSelector, sourceOf, wantedAt } from "../model/stored/provided-secret.ts";
import { isInScope } from "../model/stored/stored-secret.ts";
import type { Tenant } from "../model/tenancy.ts";
import { provide } from "./provide.ts";
import { bucketKey, type Provision, pullSecretCopy, storedSecretCopy } from "./provisions.ts";
import { SecretSources } from "./secret-sources.ts";
import { SecretUses } from "./secret-uses.ts";

/** A deploy provides its Secrets before it writes its app. For this long they stay, though no app seems to use them. */
export const GRACE_MS = 2 * 60_000;
/** Nothing tells us of a copy that a crash left behind or that someone changed, so this often we look everywhere. */
export const ROUND_MS = 30 * 60_000;
const RETRY = { firstMs: 200, maxMs: 60_000, jitter: true };
const CONCURRENCY = 4;
/** In the queue, in place of a namespace. */
const ALL_WITH_APPS = "*";

export interface KeeperOptions {
  /** In the home namespace. */
  cluster: Cluster;
  index: AppIndex;
  settings: Settings;
  /** Every tenant's, whether or not it has an app. */
  listNamespaces(signal: AbortSignal): Promise<string[]>;
}

/** What is known of a namespace. One without a record was last seen to need nothing. */
interface Visit {
  /** What its apps needed when it was last brought into line. */
  needs: string;
  /** When it must be visited, even if it needs the same. */
  dueAt: number;
  backoff?: Backoff;
}

/**
 * Mends what a crash or a race left in tenants' namespaces, and removes the Secrets that no app needs. We may not watch
 * Secrets there, so it visits a namespace when what its apps need has changed. A visit that finds all well is one list.
 */
export class SecretKeeper {
  readonly #home: Cluster;
  readonly #settings: Settings;
  readonly #logger: Logger;
  readonly #index: AppIndex;
  readonly #listNamespaces: KeeperOptions["listNamespaces"];
  readonly #uses: SecretUses;
  readonly #sources: SecretSources;
  readonly #queue: WorkQueue;
  readonly #visits = new Map<string, Visit>();
  readonly #stop = new AbortController();

  constructor({ cluster: home, index, settings, listNamespaces }: KeeperOptions, logger: Logger) {
    this.#listNamespaces = listNamespaces;
    this.#home = home;
    this.#settings = settings;
    this.#logger = logger;
    this.#index = index;
    this.#queue = new WorkQueue((key) => this.#work(key), logger, { concurrency: CONCURRENCY });
    this.#uses = new SecretUses(index.view, home.namespace);
    this.#sources = new SecretSources(home, settings, logger, () => this.#queue.add(ALL_WITH_APPS));
    index.changes.on("change", (name) => {
      for (const namespace of this.#uses.refresh(name)) this.#queue.add(namespace);
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const rounds = setInterval(() => void this.#startRound(), ROUND_MS);
    await Promise.all([this.#sources.run(signal), once(signal, "abort")]);
    clearInterval(rounds);
    this.#stop.abort();
    await this.#queue.close();
  }

  hasApps(namespace: string, tenant?: Tenant): boolean {
    return this.#uses.hasApps(namespace, tenant);
  }

  visitNow(namespace: string): void {
    this.#visitBy(namespace, 0);
  }

  visitAfterGrace(namespace: string): void {
    this.#visitBy(namespace, Date.now() + GRACE_MS);
  }

  #visitBy(namespace: string, time: number): void {
    const { needs = "", dueAt = Infinity, backoff } = this.#visits.get(namespace) ?? {};
    this.#visits.set(namespace, { needs, dueAt: Math.min(dueAt, time), backoff });
    this.#queue.add(namespace);
  }

  async #startRound(): Promise<void> {
    try {
      for (const namespace of await this.#listNamespaces(this.#stop.signal))
        this.#visitBy(namespace, Date.now() + (Math.random() * ROUND_MS) / 2);
    } catch (error) {
      this.#logger.warn({ error: messageOf(error) }, "cannot list the tenants' namespaces to check their Secrets");
    }
  }

  async #work(namespace: string): Promise<void> {
    if (namespace === ALL_WITH_APPS) {
      for (const each of this.#uses.namespaces()) this.#queue.add(each);
      return;
    }
    const needed = this.#neededIn(namespace);
    const needs = this.#summary(namespace, needed);
    const last = this.#visits.get(namespace) ?? { needs: "", dueAt: Infinity };
    if (last.needs === needs && last.dueAt > Date.now()) {
      this.#queue.addAfter(namespace, last.dueAt - Date.now());
      return;
    }
    // This comes first, so that a deploy during the visit can ask for another.
    this.#visits.set(namespace, { needs, dueAt: Infinity });
    try {
      this.#visitBy(namespace, await this.#visit(namespace, needed));
    } catch (error) {
      if (this.#stop.signal.aborted) return;
      // The namespace is gone, and our rights in it with it.
      if (hasStatus(error, 403, 404) && !this.hasApps(namespace)) return void this.#visits.delete(namespace);
      if (!hasStatus(error, 409))
        this.#logger.warn({ namespace, error: messageOf(error) }, "cannot keep a tenant's Secrets; trying again");
      const backoff = last.backoff ?? new Backoff(RETRY);
      this.#visits.set(namespace, { needs, dueAt: Date.now() + backoff.next(), backoff });
      this.#queue.add(namespace);
    }
    if (needs === "" && this.#visits.get(namespace)?.dueAt === Infinity) this.#visits.delete(namespace);
  }

  /** It changes whenever a visit may have something to do. A secret that is used and gone counts, for its copy's sake. */
  #summary(namespace: string, needed: Provision[]): string {
    const used = this.#uses.in(namespace).flatMap(({ secrets }) => secrets);
    const names = new Set([...used, ...needed.map(({ name, source = name }) => source)]);
    return Array.from(names, (name) => `${name}=${this.#sources.get(name)?.digest}`)
      .sort()
      .join();
  }

  /** Whoever may write a KService in a namespace can put any name on it, so each is held against the tenant's scopes. */
  #neededIn(namespace: string): Provision[] {
    const uses = this.#uses.in(namespace);
    const [first] = uses;
    if (!first) return [];
    const stored = uses.flatMap(({ tenant, secrets }) =>
      secrets.filter((name) => {
        const id = this.#sources.get(name)?.id;
        return id && isInScope(id, tenant);
      }),
    );
    return [
      ...[...new Set(stored)].map((name) => storedSecretCopy(this.#home, name)),
      ...this.#settings.imagePullSecrets.map((name) => pullSecretCopy(this.#home, name)),
      ...(usesBucketProxy(first.tenant, this.#settings) ? [bucketKey(first.tenant, namespace)] : []),
    ];
  }

  /** Resolves to when the namespace must be visited again. */
  async #visit(namespace: string, needed: Provision[]): Promise<number> {
    const { signal } = this.#stop;
    const { problem } = this.#index.view;
    if (problem) throw problem;
    const cluster = this.#home.in(namespace);
    const found = new Map<string, KubeSecret>();
    for await (const secret of listAll(cluster, "secrets", providedSelector(this.#home.namespace), signal))
      found.set(secret.metadata.name, secret);

    for (const provision of needed) {
      const secret = found.get(provision.name);
      found.delete(provision.name);
      if (!secret || this.#isOutdated(secret)) await provide(this.#home, namespace, provision, { signal });
    }
    let dueAt = Infinity;
    for (const secret of found.values()) {
      const keptUntil = this.#mayBeInUse(secret, namespace) ? Infinity : wantedAt(secret) + GRACE_MS;
      const copy = this.#asCopy(secret);
      if (keptUntil <= Date.now()) await deleteUnchanged(cluster, "secrets", secret, signal);
      else {
        if (copy && this.#isOutdated(secret)) await provide(this.#home, namespace, copy, { signal, onlyIfThere: true });
        dueAt = Math.min(dueAt, keptUntil);
      }
    }
    return dueAt;
  }

  #isOutdated(secret: KubeSecret): boolean {
    const source = sourceOf(secret);
    return source !== undefined && this.#sources.get(source)?.digest !== contentDigest(secret);
  }

  /**
   * For a Secret that does not seem needed. We may not have heard of its source yet. Or the operator has since dropped a
   * pull secret or the proxy from the settings, which the templates of earlier deploys still count on.
   */
  #mayBeInUse(secret: KubeSecret, namespace: string): boolean {
    const { name } = secret.metadata;
    const uses = this.#uses.in(namespace);
    if (sourceOf(secret) !== name) return uses.length > 0;
    return !this.#sources.get(name) && uses.some(({ secrets }) => secrets.includes(name));
  }

  /** Undefined for the bucket key. */
  #asCopy(secret: KubeSecret): Provision | undefined {
    const source = sourceOf(secret);
    if (source === undefined) return undefined;
    return source === secret.metadata.name ? storedSecretCopy(this.#home, source) : pullSecretCopy(this.#home, source);
  }
}
