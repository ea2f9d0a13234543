import { Code, ConnectError } from "@connectrpc/connect";
import { type Cluster, hasStatus, type KubeObject, listAll } from "@flyte-apps/kube";
import { Backoff, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { hostLabel, isReservedHost } from "../model/stored/hosts.ts";
import { isTaggedLabelOf, taggedNameIn } from "../model/stored/tags.ts";

/** Far longer than a write may take. An older lock was left by a data plane that died. */
const LOCK_EXPIRY_MS = 120_000;
const RETRY = { firstMs: 20, maxMs: 500, jitter: true };
const MAX_TRIES = 10;

/**
 * Gives each host one holder. The holder is the KService with the host's label, or whose default host or tag's host it is.
 * Two KServices cannot be written in one step, so a write that takes a host checks and writes under a lock, which is an
 * object that only one writer can create.
 */
export class HostClaims {
  readonly #cluster: Cluster;
  readonly #settings: Settings;

  constructor(cluster: Cluster, settings: Settings) {
    this.#cluster = cluster;
    this.#settings = settings;
  }

  /** Runs a write that gives these hosts to the KService `name`, unless another holds one. */
  async taking<T>(hosts: string[], name: string, signal: AbortSignal, write: () => Promise<T>): Promise<T> {
    const locks: KubeObject[] = [];
    try {
      // In one order for all, so that two writers never wait for each other.
      for (const host of hosts.toSorted()) locks.push(await this.#lock(host, signal));
      await this.requireFree(hosts, name, signal);
      return await write();
    } finally {
      // A lock that stays behind expires.
      await Promise.allSettled(locks.map((lock) => this.#unlock(lock)));
    }
  }

  async requireFree(hosts: string[], name: string, signal: AbortSignal): Promise<void> {
    for (const host of hosts) {
      // The holder may be in a project that the caller cannot see, so it is not named.
      if (isReservedHost(host, this.#settings) || (await this.#holders(host, signal)).some((holder) => holder !== name))
        throw new ConnectError(`the host ${host} is taken; choose another name or subdomain`, Code.FailedPrecondition);
    }
  }

  async #holders(host: string, signal: AbortSignal): Promise<string[]> {
    const holders = await Array.fromAsync(
      listAll(this.#cluster, "services", { labels: { [hostLabel(host)]: true } }, signal),
    );
    const [label = "", ...domain] = host.split(".");
    const byDefault =
      domain.join(".") === this.#settings.baseDomain && (await this.#cluster.get("services", label, { signal }));
    const taggedName = taggedNameIn(label);
    const tagged = taggedName && (await this.#cluster.get("services", taggedName, { signal }));
    const byTag = tagged && isTaggedLabelOf(tagged, label) && tagged;
    return [...holders, byDefault, byTag].flatMap((holder) => (holder ? holder.metadata.name : []));
  }

  async #lock(host: string, signal: AbortSignal): Promise<KubeObject> {
    const name = `lock.${hostLabel(host).replace("/", ".")}`;
    for (const backoff = new Backoff(RETRY); backoff.failures < MAX_TRIES; await backoff.wait(signal)) {
      signal.throwIfAborted();
      try {
        return await this.#cluster.create(
          "controllerrevisions",
          { metadata: { name }, revision: 0, data: {} },
          { signal },
        );
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
      const held = await this.#cluster.get("controllerrevisions", name, { signal });
      if (held && Date.now() - Date.parse(held.metadata.creationTimestamp ?? "") > LOCK_EXPIRY_MS)
        await this.#unlock(held);
    }
    throw unavailable(`another deploy is taking the host ${host}; try again`);
  }

  #unlock({ metadata: { name, uid } }: KubeObject): Promise<void> {
    return this.#cluster.delete("controllerrevisions", name, { uid });
  }
}
