import { ALL_NAMESPACES, beside, type Cluster, type KService, listAll, type Selector } from "@flyte-apps/kube";
import type { AppName } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";
import { ownerAmong, standsAlone } from "../model/stored/move-state.ts";
import { kserviceName } from "../model/stored/names.ts";
import { identityLabels, stores } from "../model/stored/stored-app.ts";
import { isOurs } from "../model/tenancy.ts";

/** Finds KServices at the API server, in whichever namespace they lie. The index only says where to look first. */
export class AppFinder {
  readonly #cluster: Cluster;
  readonly #view: ClusterView;
  readonly #settings: Settings;

  constructor(cluster: Cluster, view: ClusterView, settings: Settings) {
    this.#cluster = cluster;
    this.#view = view;
    this.#settings = settings;
  }

  /** The app's KService. With one namespace it is whatever has the app's name, which may be another's. */
  async find(id: AppName, signal: AbortSignal): Promise<KService | undefined> {
    if (!this.#settings.tenants.enabled) return this.#cluster.get("services", kserviceName(id), { signal });
    const seen = this.#view.serviceFor(id);
    const there = seen && (await beside(this.#cluster, seen).get("services", seen.metadata.name, { signal }));
    if (there && stores(there, id) && standsAlone(there)) return there;
    return ownerAmong(await this.copiesOf(id, signal));
  }

  /** An app has two while it moves. */
  async copiesOf(id: AppName, signal: AbortSignal): Promise<KService[]> {
    return (await this.matching({ labels: identityLabels(id) }, signal)).filter((service) => stores(service, id));
  }

  /** Ours of this name, and anyone's that has it in `namespace`. */
  async named(name: string, signal: AbortSignal, namespace?: string): Promise<KService[]> {
    if (this.#settings.tenants.enabled) return this.matching({ fields: { "metadata.name": name } }, signal, namespace);
    const service = await this.#cluster.get("services", name, { signal });
    return service ? [service] : [];
  }

  async matching(selector: Selector, signal: AbortSignal, namespace?: string): Promise<KService[]> {
    const scope = this.#settings.tenants.enabled ? this.#cluster.in(ALL_NAMESPACES) : this.#cluster;
    const found = await Array.fromAsync(listAll(scope, "services", selector, signal));
    return found.filter((service) => isOurs(service, this.#settings) || service.metadata.namespace === namespace);
  }
}
