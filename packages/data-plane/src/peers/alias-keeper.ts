import {
  ALL_NAMESPACES,
  beside,
  type Cluster,
  type CoreService,
  hasStatus,
  Informer,
  objectKey,
  WorkQueue,
} from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { AppIndex } from "../index/app-index.ts";
import { Groups } from "../index/groups.ts";
import { callNamesOf, callNamespacesOf } from "../model/call-names.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";
import { storedId } from "../model/stored/stored-app.ts";
import { type Tenant, tenantKey } from "../model/tenancy.ts";
import type { TenantNamespaces } from "../tenants/namespaces.ts";
import { aliasesFor, aliasPatch, type Peer } from "./aliases.ts";
import { fullHost } from "./cluster-domain.ts";

const CONCURRENCY = 4;
/** Another replica may have made an alias for an app that this one has yet to see, so a new one is left this long. */
const SETTLE_MS = 3000;
/** No event tells when a Service that is not ours goes away. */
const TAKEN_RETRY_MS = 60_000;
/** For a tenant whose apps are all in the home namespace. Looking again costs no request. */
const NO_NAMESPACE_RETRY_MS = 5000;

interface KeeperOptions {
  cluster: Cluster;
  index: AppIndex;
  namespaces: TenantNamespaces;
  settings: Settings;
}

/** Keeps the aliases by which apps find each other, until the signal aborts. */
export async function runAliasKeeper(options: KeeperOptions, logger: Logger, signal: AbortSignal): Promise<void> {
  const { tenants, callGateway } = options.settings;
  if (tenants.enabled && callGateway) await new AliasKeeper(options, fullHost(callGateway), logger, signal).run();
}

/** It works on a whole tenant at once, since which app holds a shared name depends on the others. */
class AliasKeeper {
  readonly #options: KeeperOptions;
  readonly #gateway: string;
  readonly #logger: Logger;
  readonly #signal: AbortSignal;
  readonly #queue: WorkQueue;
  readonly #informer: Informer<"coreservices">;
  readonly #aliases = new Groups<CoreService>(tenantKeyOf);
  /** By tenant, and then by KService name. */
  readonly #peers = new Map<string, Map<string, Peer>>();
  /** By KService name. Most changes are to pods and status, and leave the stamp as it is. */
  readonly #seen = new Map<string, { tenant: string; stamp: string }>();

  constructor(options: KeeperOptions, gateway: string, logger: Logger, signal: AbortSignal) {
    this.#options = options;
    this.#gateway = gateway;
    this.#logger = logger;
    this.#signal = signal;
    this.#queue = new WorkQueue((key) => this.#reconcile(key), logger, { concurrency: CONCURRENCY });
    this.#informer = new Informer({
      cluster: options.cluster.in(ALL_NAMESPACES),
      resource: "coreservices",
      selector: { labels: { [FLYTE_APPS_KEYS.alias]: options.settings.namespace } },
      trim: trimAlias,
      onChange: (current, previous) => this.#noteAlias(current, previous),
      onError: (error) => logger.warn({ error: messageOf(error) }, "cannot follow apps' aliases; trying again"),
    });
  }

  async run(): Promise<void> {
    const { index } = this.#options;
    for (const { metadata } of index.view.services()) this.#noteApp(metadata.name);
    index.changes.on("change", (name) => this.#noteApp(name));
    await this.#informer.run(this.#signal);
    await this.#queue.close();
  }

  #noteApp(name: string): void {
    const service = this.#options.index.view.service(name);
    const id = service && storedId(service);
    const { uid, namespace, generation } = service?.metadata ?? {};
    // For an app in the home namespace, a new generation may mean that its tenant has just got a namespace.
    const stamp = id && `${uid} ${generation}`;
    const seen = this.#seen.get(name);
    if (stamp === seen?.stamp) return;
    if (seen) {
      this.#seen.delete(name);
      this.#peers.get(seen.tenant)?.delete(name);
      this.#queue.add(seen.tenant);
    }
    if (!id || !stamp) return;
    const tenant = tenantKey(id);
    const peer = { names: callNamesOf(id), kservice: { name, namespace, uid } };
    this.#seen.set(name, { tenant, stamp });
    this.#peers.set(tenant, (this.#peers.get(tenant) ?? new Map()).set(name, peer));
    this.#queue.add(tenant);
  }

  #noteAlias(current: CoreService | undefined, previous: CoreService | undefined): void {
    if (previous) this.#aliases.remove(previous);
    if (current) this.#aliases.add(current);
    for (const tenant of [previous, current].map((alias) => alias && tenantKeyOf(alias))) {
      // While new settings roll out, two replicas undo each other's changes. The pause keeps that slow.
      if (tenant && current) this.#queue.addAfter(tenant, SETTLE_MS);
      else if (tenant) this.#queue.add(tenant);
    }
  }

  async #reconcile(key: string): Promise<void> {
    const { cluster, index, settings } = this.#options;
    if (!this.#informer.synced || index.view.problem) return this.#queue.addAfter(key, SETTLE_MS / 10);
    const [project = "", domain = ""] = key.split("/");
    const tenant = { project, domain };
    const peers = [...(this.#peers.get(key)?.values() ?? [])];
    if (peers.length === 0) this.#peers.delete(key);
    const namespaces = this.#namespacesInUse(tenant, peers);
    const wanted = namespaces.flatMap((namespace) => aliasesFor(tenant, peers, namespace, this.#gateway, settings));

    const wantedKeys = new Set(wanted.map(({ metadata }) => objectKey(metadata)));
    // Anyone can put our labels on a Service in a namespace of their own.
    const ours = callNamespacesOf(tenant, settings);
    const spare = this.#aliases
      .of(key)
      .filter(({ metadata }) => ours.includes(metadata.namespace ?? "") && !wantedKeys.has(objectKey(metadata)));
    for (const alias of wanted) await this.#provide(alias, key);
    for (const alias of spare) {
      const { name, uid, creationTimestamp = "" } = alias.metadata;
      if (Date.now() - Date.parse(creationTimestamp) < SETTLE_MS) this.#queue.addAfter(key, SETTLE_MS);
      else await beside(cluster, alias).delete("coreservices", name, { uid, signal: this.#signal });
    }
  }

  /** The tenant's namespace if that exists, and each earlier one whose pods may still ask for names in it. */
  #namespacesInUse(tenant: Tenant, peers: Peer[]): string[] {
    if (peers.length === 0) return [];
    const { namespaces, settings } = this.#options;
    const [current = "", ...earlier] = callNamespacesOf(tenant, settings);
    const hasApps = (namespace: string) => peers.some(({ kservice }) => kservice.namespace === namespace);
    const exists = hasApps(current) || namespaces.isSetUp(current);
    if (!exists) this.#queue.addAfter(tenantKey(tenant), NO_NAMESPACE_RETRY_MS);
    return [...(exists ? [current] : []), ...earlier.filter(hasApps)];
  }

  async #provide(alias: CoreService, tenant: string): Promise<void> {
    const { name, namespace } = alias.metadata;
    const cluster = beside(this.#options.cluster, alias);
    const options = { signal: this.#signal };
    const stored = this.#informer.objects.get(objectKey(alias.metadata));
    if (stored) {
      const patch = aliasPatch(stored, alias);
      if (patch) await cluster.patch("coreservices", name, patch, options);
      return;
    }
    try {
      await cluster.create("coreservices", alias, options);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const holder = await cluster.get("coreservices", name, options);
      if (!holder) throw error;
      if (holder.metadata.labels?.[FLYTE_APPS_KEYS.alias] === this.#options.settings.namespace) return;
      this.#logger.warn({ namespace, name }, "a Service that is not ours has an app's name, so apps cannot call it");
      this.#queue.addAfter(tenant, TAKEN_RETRY_MS);
    }
  }
}

function tenantKeyOf({ metadata: { labels } }: CoreService): string | undefined {
  const [project, domain] = [labels?.[FLYTE_KEYS.project], labels?.[FLYTE_KEYS.domain]];
  return project && domain ? tenantKey({ project, domain }) : undefined;
}

function trimAlias({ metadata, spec: { type, externalName } }: CoreService): CoreService {
  const { name, namespace, uid, resourceVersion, creationTimestamp, labels, ownerReferences } = metadata;
  return {
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp, labels, ownerReferences },
    spec: { type, externalName },
  };
}
