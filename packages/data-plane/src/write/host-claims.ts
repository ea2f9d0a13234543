import { Code, ConnectError } from "@connectrpc/connect";
import { type Cluster, ClusterError, type KService } from "@flyte-apps/kube";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { Decision } from "../model/decide/decision.ts";
import { hostLabel, isReservedHost, servesCustomHosts } from "../model/stored/hosts.ts";
import { ownerAmong } from "../model/stored/move-state.ts";
import { defaultHost, kserviceName } from "../model/stored/names.ts";
import { stores } from "../model/stored/stored-app.ts";
import { isTaggedLabelOf, taggedNameIn } from "../model/stored/tags.ts";
import type { AppFinder } from "./app-finder.ts";
import { withClaimLock } from "./claim-lock.ts";

/** Another app has the name, or the default host, that a new KService was to get. */
export class NameTaken extends Error {}

/** The holder may be in a project that the caller cannot see, so it is not named. */
export function hostTaken(host: string): ConnectError {
  return new ConnectError(`the host ${host} is taken; choose another name or subdomain`, Code.FailedPrecondition);
}

/**
 * Gives each host, and each KService name, one app in the whole cluster. A host's holder is the KService with the
 * host's label, or whose default host or tag's host it is. Two KServices cannot be written in one step, so a write that
 * takes a host or a name checks and writes under a lock.
 */
export class HostClaims {
  readonly #cluster: Cluster;
  readonly #finder: AppFinder;
  readonly #settings: Settings;

  constructor(cluster: Cluster, finder: AppFinder, settings: Settings) {
    this.#cluster = cluster;
    this.#finder = finder;
    this.#settings = settings;
  }

  /** Runs a decision's write, unless another app holds what it takes. */
  taking<T>(id: AppName, decision: Decision, signal: AbortSignal, write: () => Promise<T>): Promise<T> {
    const { name } = decision.result.metadata;
    // Whichever name an app gets, its creates all lock the usual one, and so take turns.
    const names = this.#takesName(decision) ? [name, kserviceName(id)] : [];
    const hosts = [...decision.newHosts, ...names.map((label) => defaultHost(label, this.#settings) ?? label)];
    return withClaimLock(this.#cluster, { hosts, holder: appKey(id) }, signal, async () => {
      await this.requireFree(id, decision, signal);
      return write();
    });
  }

  async requireFree(id: AppName, decision: Decision, signal: AbortSignal): Promise<void> {
    await Promise.all([
      this.#takesName(decision) && this.#requireNew(id, signal),
      this.#takesName(decision) && this.#requireName(id, decision.result, signal),
      ...decision.newHosts.map(async (host) => {
        if (!(await this.#isFree(host, id, signal))) throw hostTaken(host);
      }),
    ]);
  }

  /** In one namespace Kubernetes keeps names unique by itself, so only the hosts that follow from one need a claim. */
  #takesName({ action, result }: Decision): boolean {
    const { tenants, baseDomain } = this.#settings;
    const hasRivals = tenants.enabled || (servesCustomHosts(this.#settings) && baseDomain !== undefined);
    return action === "create" && (hasRivals || taggedNameIn(result.metadata.name) !== undefined);
  }

  /** The app may be there under its other name, or in another namespace. */
  async #requireNew(id: AppName, signal: AbortSignal): Promise<void> {
    if (this.#settings.tenants.enabled && ownerAmong(await this.#finder.copiesOf(id, signal)))
      throw new ClusterError(409, `${appKey(id)} exists already`);
  }

  async #requireName(id: AppName, { metadata }: KService, signal: AbortSignal): Promise<void> {
    const { name, namespace } = metadata;
    // Another app may have asked for this one's default host as its own.
    const host = servesCustomHosts(this.#settings) ? defaultHost(name, this.#settings) : undefined;
    const holders = await Promise.all([
      this.#settings.tenants.enabled ? this.#finder.named(name, signal, namespace) : [],
      host ? this.#labelledWith(host, signal) : [],
      this.#taggedAs(name, signal),
    ]);
    if ((host && isReservedHost(host, this.#settings)) || holders.flat().some((holder) => !stores(holder, id)))
      throw new NameTaken(name);
  }

  async #isFree(host: string, id: AppName, signal: AbortSignal): Promise<boolean> {
    if (isReservedHost(host, this.#settings)) return false;
    const [label = "", ...domain] = host.split(".");
    const holders = await Promise.all([
      this.#labelledWith(host, signal),
      domain.join(".") === this.#settings.baseDomain ? this.#finder.named(label, signal) : [],
      this.#taggedAs(label, signal),
    ]);
    return holders.flat().every((holder) => stores(holder, id));
  }

  #labelledWith(host: string, signal: AbortSignal): Promise<KService[]> {
    return this.#finder.matching({ labels: { [hostLabel(host)]: true } }, signal);
  }

  /** Knative gives a version of an app a host that begins with such a label. */
  async #taggedAs(label: string, signal: AbortSignal): Promise<KService[]> {
    const name = taggedNameIn(label);
    return name ? (await this.#finder.named(name, signal)).filter((service) => isTaggedLabelOf(service, label)) : [];
  }
}
