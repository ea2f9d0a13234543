import { type Cluster, hasStatus, listAll, type NetworkPolicy, WorkQueue } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { Backoff, messageOf, SetupError } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { AppIndex } from "../index/app-index.ts";
import { namespaceOf, type Tenant } from "../model/tenancy.ts";
import type { Preparation } from "../write/preparation.ts";
import { stemsFromOtherSettings } from "./drift.ts";
import { mappedTenants, mappingProblems } from "./mappings.ts";
import { isMarked, markedTenant } from "./marks.ts";
import { MoveProgress } from "./move-progress.ts";
import { mend, provide, refusalOf, setUpNamespace } from "./set-up.ts";
import { HOME_WALL_NAME, homeWallPart, innerParts, namespacePart, type Part, type ShapeResource } from "./shape.ts";
import { ShapeView } from "./shape-view.ts";

/** Changed settings make work in every namespace, and users' writes share the API server with it. */
const CONCURRENCY = 4;
/** Lets the replica that is setting a namespace up finish, before the others find parts missing. */
const DELAY_MS = 500;
/** During an upgrade, replicas with the old settings leave this long to those with the new, and are gone by then. */
const TRUCE_MS = 120_000;
/** A policy of the cluster may refuse the same write in every namespace, and for good. */
const RETRY = { firstMs: 200, maxMs: 60_000, jitter: true };

export interface NamespacesOptions {
  cluster: Cluster;
  index: AppIndex;
  settings: Settings;
}

/** Makes a tenant's namespace at its first deploy, and keeps it in shape. It never deletes a namespace. */
export class TenantNamespaces {
  readonly #options: NamespacesOptions;
  readonly #logger: Logger;
  readonly #mapped: Map<string, Tenant>;
  readonly #view: ShapeView;
  readonly #moves: MoveProgress;
  readonly #queue: WorkQueue;
  readonly #stop = new AbortController();
  /** Namespaces that were found whole, and have lost nothing since. */
  readonly #whole = new Set<string>();
  readonly #waiting = new Set<string>();
  /** By namespace, until when we leave alone what a replica with other settings wrote. */
  readonly #truces = new Map<string, number>();
  readonly #backoffs = new Map<string, Backoff>();
  #wallsHome = false;

  constructor(options: NamespacesOptions, logger: Logger) {
    const { cluster, settings } = options;
    const problems = settings.tenants.enabled ? mappingProblems(settings) : [];
    if (problems.length > 0) throw new SetupError(["invalid configuration:", ...problems].join("\n  "));
    this.#options = options;
    this.#logger = logger;
    this.#mapped = mappedTenants(settings);
    this.#moves = new MoveProgress(settings.namespace);
    this.#queue = new WorkQueue((name) => this.#reconcile(name), logger, { concurrency: CONCURRENCY });
    this.#view = new ShapeView(cluster, settings, {
      onAllChanged: () => {
        for (const name of this.#view.namespaces()) this.#queue.add(name);
      },
      onChange: (namespace, resource, name) => this.#noteChange(namespace, resource, name),
      onError: (resource, error) =>
        logger.warn({ resource, error: messageOf(error) }, "cannot follow tenants' namespaces; trying again"),
    });
  }

  /** An app that is still in the home namespace needs its tenant's too, for the addresses of the apps that it calls. */
  readonly prepare: Preparation = async ({ id, dryRun, signal }) => {
    const { cluster, settings } = this.#options;
    if (!settings.tenants.enabled) return;
    const name = namespaceOf(id, settings);
    const isMapped = this.#mapped.has(name);
    const namespace = this.#view.get("namespaces", name, name);
    const refusal = namespace && refusalOf(namespace, id, isMapped, settings);
    if (refusal) throw refusal;
    if (dryRun || this.isSetUp(name)) return;
    await setUpNamespace(
      { cluster: cluster.in(name), settings, uploadStore: this.#view.uploadStore },
      id,
      isMapped,
      signal,
    );
    this.#whole.add(name);
  };

  /** Whether a tenant's namespace is known to hold all its parts, our rights among them. It costs no request. */
  isSetUp(name: string): boolean {
    if (this.#whole.has(name)) return true;
    const parts = this.#partsOf(name);
    return parts.length > 0 && parts.every((part) => !part.object || this.#view.get(part.resource, name, part.name));
  }

  /** Resolves once `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const { index, settings } = this.#options;
    if (!settings.tenants.enabled) return;
    index.changes.on("change", (name) => {
      if (this.#wallsHome) return;
      this.#moves.note(name, index.view.copiesOf(name));
      if (this.#moves.asksForWall) this.#schedule(settings.namespace);
    });
    await this.#view.run(signal);
    this.#stop.abort();
    await this.#queue.close();
  }

  #noteChange(namespace: string, resource: ShapeResource, name: string): void {
    const present = this.#view.get(resource, namespace, name);
    if (!present) this.#whole.delete(namespace);
    const part = this.#partsOf(namespace).find((part) => part.resource === resource && part.name === name);
    if (present && part && stemsFromOtherSettings(present, part.object))
      this.#truces.set(namespace, performance.now() + TRUCE_MS);
    this.#schedule(namespace);
  }

  #schedule(namespace: string): void {
    if (this.#waiting.has(namespace)) return;
    this.#waiting.add(namespace);
    this.#queue.addAfter(namespace, DELAY_MS);
  }

  /** What a namespace is to hold. Nothing, if it is not ours to keep. */
  #partsOf(name: string): Part[] {
    const { settings } = this.#options;
    const namespace = this.#view.get("namespaces", name, name);
    if (!namespace || !this.#view.isSynced) return [];
    const { uploadStore } = this.#view;
    if (name === settings.namespace) {
      const { enabled, wallOldApps } = settings.tenants.network;
      const isWanted = enabled && wallOldApps;
      const stands = this.#wallsHome || this.#view.get("networkpolicies", name, HOME_WALL_NAME);
      return stands || (isWanted && this.#moves.asksForWall) ? [homeWallPart(isWanted, settings, uploadStore)] : [];
    }
    const isOwn = isMarked(namespace, settings);
    const tenant = this.#mapped.get(name) ?? (isOwn ? markedTenant(namespace) : undefined);
    if (!tenant || refusalOf(namespace, tenant, this.#mapped.has(name), settings)) return [];
    const inner = innerParts(tenant, isOwn, settings, uploadStore);
    return isOwn ? [namespacePart(name, tenant, settings), ...inner] : inner;
  }

  async #reconcile(name: string): Promise<void> {
    const { cluster: home, settings } = this.#options;
    const { signal } = this.#stop;
    const cluster = home.in(name);
    this.#waiting.delete(name);
    const truceMs = (this.#truces.get(name) ?? 0) - performance.now();
    if (truceMs > 0) this.#queue.addAfter(name, truceMs);
    else this.#truces.delete(name);
    const parts = this.#partsOf(name);
    const isHome = name === settings.namespace;
    if (isHome && parts.length > 0) this.#wallsHome = true;
    const isOwn = isHome || parts.some(({ resource }) => resource === "namespaces");
    const failures: unknown[] = [];
    // A part that cannot be written must not keep the walls from being mended.
    for (const part of parts) {
      const present = this.#view.get(part.resource, name, part.name);
      if (present && truceMs > 0 && stemsFromOtherSettings(present, part.object)) continue;
      try {
        if (present) await mend(cluster, part, present, signal);
        else if (part.object && !(isHome && (await this.#hasOperatorsEgressPolicy())))
          await provide({ cluster, settings, isOwn }, part, signal);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length === 0) this.#backoffs.delete(name);
    else if (!signal.aborted) this.#tryAgain(name, failures);
  }

  #tryAgain(namespace: string, failures: unknown[]): void {
    const backoff = this.#backoffs.get(namespace) ?? new Backoff(RETRY);
    this.#backoffs.set(namespace, backoff);
    // 404 and 409 only mean that we saw an outdated object, and a first 403 that our RoleBinding is new.
    const failure = backoff.failures > 0 && failures.find((error) => !hasStatus(error, 404, 409));
    if (failure) this.#logger.warn({ namespace, error: messageOf(failure) }, "cannot keep a namespace in shape");
    this.#queue.addAfter(namespace, backoff.next());
  }

  /** Policies only ever add to what is allowed, so ours would open what the operator's has closed. */
  async #hasOperatorsEgressPolicy(): Promise<boolean> {
    const theirs = await otherEgressPolicies(this.#options.cluster, this.#options.settings, this.#stop.signal);
    if (theirs.length > 0)
      this.#logger.warn(
        { policies: theirs },
        "not walling old apps off, as their namespace has its own egress policies",
      );
    return theirs.length > 0;
  }
}

/** The names of the egress policies in a namespace that are not ours. */
export async function otherEgressPolicies(cluster: Cluster, settings: Settings, signal?: AbortSignal) {
  const isOther = (policy: NetworkPolicy) => !isMarked(policy, settings) && policy.metadata.name !== HOME_WALL_NAME;
  const policies = await Array.fromAsync(listAll(cluster, "networkpolicies", {}, signal));
  return policies
    .filter((policy) => isOther(policy) && policy.spec.policyTypes.includes("Egress"))
    .map(({ metadata }) => metadata.name);
}
