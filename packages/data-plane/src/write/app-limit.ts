import { hash } from "node:crypto";
import type { Cluster, KService } from "@flyte-apps/kube";
import { type AppName, appKey, Backoff, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { tooManyApps } from "../model/quota/fit.ts";
import { limitsOf } from "../model/quota/limits.ts";
import { ownerAmong } from "../model/stored/move-state.ts";
import { storedId, tenantLabels } from "../model/stored/stored-app.ts";
import { type Tenant, tenantKey } from "../model/tenancy.ts";
import type { AppFinder } from "./app-finder.ts";
import { inLeaseQueue } from "./lease-queue.ts";

/** Its value is a digest of the tenant. */
const PLACE_LABEL = "flyte.org/app-place";
const PATIENCE_MS = 4000;
const RETRY = { firstMs: 20, maxMs: 300, jitter: true };

/**
 * Holds a tenant to its number of apps, however many replicas create them at once. A create announces itself with a
 * Lease, and counts those before it as apps. So creates wait for each other only over the last places.
 */
export class AppLimit {
  readonly #cluster: Cluster;
  readonly #finder: AppFinder;
  readonly #settings: Settings;

  constructor(cluster: Cluster, finder: AppFinder, settings: Settings) {
    this.#cluster = cluster;
    this.#finder = finder;
    this.#settings = settings;
  }

  /** Runs `create` if the tenant has a place for the app. */
  takingPlace<T>(id: AppName, signal: AbortSignal, create: () => Promise<T>): Promise<T> {
    const limit = limitsOf(id, this.#settings).apps;
    if (limit === undefined) return create();
    const own = appKey(id);
    const queue = { [PLACE_LABEL]: hash("sha256", tenantKey(id)).slice(0, 32) };
    return inLeaseQueue(this.#cluster, { queue, holder: own }, signal, async (leasesAhead) => {
      const started = performance.now();
      for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
        // A create drops its Lease after it has written, so in this order it shows in at least one of the two lists.
        const coming = (await leasesAhead()).map(({ spec }) => spec.holderIdentity);
        const ids = appsAmong(await servicesOfTenant(this.#finder, id, signal)).flatMap((app) => storedId(app) ?? []);
        const others = ids.map(appKey).filter((key) => key !== own);
        if (others.length >= limit) throw tooManyApps(id, others.length, limit);
        if (new Set([own, ...others, ...coming]).size <= limit) return create();
        if (performance.now() - started > PATIENCE_MS)
          throw unavailable(`another deploy is taking the last place in the quota of ${tenantKey(id)}; try again`);
        signal.throwIfAborted();
      }
    });
  }
}

/** As the API server has them now, in whichever namespace they lie. */
export function servicesOfTenant(finder: AppFinder, tenant: Tenant, signal: AbortSignal): Promise<KService[]> {
  return finder.matching({ labels: tenantLabels(tenant) }, signal);
}

/** One KService for each app, leaving out the second one of a move and those that are being deleted. */
export function appsAmong(services: KService[]): KService[] {
  return [...Map.groupBy(services, ({ metadata }) => metadata.name).values()]
    .flatMap((copies) => ownerAmong(copies) ?? [])
    .filter(({ metadata }) => !metadata.deletionTimestamp);
}
