import type { ClusterView } from "../index/cluster-view.ts";
import { isFinished, podsOf, type Workload } from "../model/status/workload.ts";
import { sparedBy } from "../model/stored/idle-template.ts";
import { storedId } from "../model/stored/stored-app.ts";
import { secretsUsedBy } from "../model/stored/stored-secret.ts";
import { type Tenant, tenantKey } from "../model/tenancy.ts";

/** What one KService needs in its namespace. */
export interface Use {
  tenant: Tenant;
  secrets: string[];
}

/** Which tenants' namespaces have apps, and the stored secrets that those use. It follows the index. */
export class SecretUses {
  readonly #view: ClusterView;
  readonly #home: string;
  /** By namespace, and then by KService name. */
  readonly #uses = new Map<string, Map<string, Use>>();
  readonly #namespacesByName = new Map<string, string[]>();

  constructor(view: ClusterView, home: string) {
    this.#view = view;
    this.#home = home;
  }

  namespaces(): Iterable<string> {
    return this.#uses.keys();
  }

  in(namespace: string): Use[] {
    return [...(this.#uses.get(namespace)?.values() ?? [])];
  }

  hasApps(namespace: string, tenant?: Tenant): boolean {
    const uses = this.#uses.get(namespace)?.values();
    return uses?.some((use) => !tenant || tenantKey(use.tenant) === tenantKey(tenant)) ?? false;
  }

  /** Looks at the KServices of this name again, and returns the namespaces in which a use has changed. */
  refresh(name: string): string[] {
    const now = new Map<string, Use>();
    for (const service of this.#view.copiesOf(name)) {
      const { namespace = this.#home } = service.metadata;
      const tenant = namespace === this.#home ? undefined : storedId(service);
      if (tenant) now.set(namespace, { tenant, secrets: secretsNeededBy(this.#view.workload(service)) });
    }
    const concerned = new Set([...(this.#namespacesByName.get(name) ?? []), ...now.keys()]);
    if (now.size > 0) this.#namespacesByName.set(name, [...now.keys()]);
    else this.#namespacesByName.delete(name);
    return [...concerned].filter((namespace) => this.#set(namespace, name, now.get(namespace)));
  }

  #set(namespace: string, name: string, use: Use | undefined): boolean {
    const uses = this.#uses.get(namespace) ?? new Map<string, Use>();
    const hasChanged = uses.get(name)?.secrets.join() !== use?.secrets.join();
    if (use) uses.set(name, use);
    else uses.delete(name);
    if (uses.size > 0) this.#uses.set(namespace, uses);
    else this.#uses.delete(namespace);
    return hasChanged;
  }
}

/** In a rollout, or after a failed update, Revisions other than the template's have pods or can be woken. */
function secretsNeededBy(workload: Workload): string[] {
  const { spec, status } = workload.service;
  const targets = [...(spec?.traffic ?? []), ...(status?.traffic ?? [])];
  const routed = [...targets.map(({ revisionName }) => revisionName), sparedBy(spec?.template)];
  const live = workload.revisions.filter(
    ({ metadata: { name } }) => routed.includes(name) || !podsOf(workload, name).every(isFinished),
  );
  return [...new Set([spec?.template, ...live].flatMap(secretsUsedBy))].sort();
}
