import type { Cluster } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { usesBucketProxy } from "../model/bucket-folders.ts";
import { bucketKeyIn, holderOf } from "../model/bucket-key.ts";
import { BUCKET_KEY_SECRET, isProvidedBy } from "../model/stored/provided-secret.ts";
import type { Tenant } from "../model/tenancy.ts";

/** A revoked key works for at most this long. */
export const TRUSTED_MS = 60_000;
/** A wrong signature may mean a new key, but makes us read a tenant's Secret no more often than this. */
const MIN_AGE_MS = 1000;
const READ_TIMEOUT_MS = 3000;

interface Reading {
  secret: Promise<string | undefined>;
  at: number;
}

/** Checks pods' signatures against their tenants' keys, which it reads from the tenants' namespaces. */
export class BucketKeys {
  readonly #home: Cluster;
  readonly #settings: Settings;
  readonly #hasApps: (tenant: Tenant, namespace: string) => boolean;
  /** By access key id. Only tenants with apps get an entry, so made-up ids cost neither memory nor requests. */
  readonly #readings = new Map<string, Reading>();

  constructor(home: Cluster, settings: Settings, hasApps: (tenant: Tenant, namespace: string) => boolean) {
    this.#home = home;
    this.#settings = settings;
    this.#hasApps = hasApps;
  }

  async check(id: string, fits: (secret: string) => boolean): Promise<boolean> {
    const holder = holderOf(id);
    if (!holder || !usesBucketProxy(holder.tenant, this.#settings) || !this.#hasApps(holder.tenant, holder.namespace)) {
      this.#readings.delete(id);
      return false;
    }
    for (const maxAgeMs of [TRUSTED_MS, MIN_AGE_MS]) {
      const secret = await this.#secretOf(id, holder.namespace, maxAgeMs).catch((error) => {
        if (maxAgeMs === MIN_AGE_MS) throw error;
      });
      if (secret && fits(secret)) return true;
    }
    return false;
  }

  #secretOf(id: string, namespace: string, maxAgeMs: number): Promise<string | undefined> {
    const last = this.#readings.get(id);
    if (last && Date.now() - last.at < maxAgeMs) return last.secret;
    // While Kubernetes is down, pods go on with the key that we last saw.
    const secret = this.#read(id, namespace).catch((error) => last?.secret ?? Promise.reject(error));
    this.#readings.set(id, { secret, at: Date.now() });
    return secret;
  }

  async #read(id: string, namespace: string): Promise<string | undefined> {
    const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
    const stored = await this.#home.in(namespace).get("secrets", BUCKET_KEY_SECRET, { signal });
    const key = stored && isProvidedBy(this.#home.namespace, stored) ? bucketKeyIn(stored) : undefined;
    return key?.id === id ? key.secret : undefined;
  }
}
