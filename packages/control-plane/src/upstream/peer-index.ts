import type { AppMirror, AppRecord } from "@flyte-apps/server";
import { NameHolders } from "./name-holders.ts";

/** Finds the two ends of a call between apps: the caller by its pod's address, and the callee by its host. */
export class PeerIndex {
  readonly #mirror: AppMirror;
  readonly #ownNames = new NameHolders();
  readonly #sharedNames = new NameHolders();
  readonly #keysByAddress = new Map<string, string>();
  #confirmedAt = -Infinity;

  constructor(mirror: AppMirror) {
    this.#mirror = mirror;
  }

  /** How long ago Kubernetes last confirmed the addresses. */
  get ageMs(): number {
    return performance.now() - this.#confirmedAt;
  }

  /** Must be called after each change to the mirror. */
  update(key: string): void {
    const { ownName, sharedName, namespaces: [namespace] = [] } = this.#mirror.records.get(key)?.peering ?? {};
    this.#ownNames.set(key, ownName ? [`${ownName}.${namespace}`] : []);
    this.#sharedNames.set(key, sharedName ? [`${sharedName}.${namespace}`] : []);
  }

  /** `holders` has apps' keys by address, and an empty one for an address that is nobody's now. */
  takeAddresses(holders: Map<string, string>, { ageMs, isWhole }: { ageMs: number; isWhole: boolean }): void {
    if (isWhole) this.#keysByAddress.clear();
    for (const [address, key] of holders) {
      if (key) this.#keysByAddress.set(address, key);
      else this.#keysByAddress.delete(address);
    }
    this.#confirmedAt = performance.now() - ageMs;
  }

  appAt(address: string): AppRecord | undefined {
    return this.#mirror.records.get(this.#keysByAddress.get(address) ?? "");
  }

  /** `host` is NAME.NAMESPACE.svc, or what DNS takes for that in the caller's pod: less of it, or a domain more. */
  calleeAt(host: string, caller: AppRecord): AppRecord | undefined {
    const [name, asked, zone = "svc"] = host
      .toLowerCase()
      .replace(/\.?(:\d+)?$/, "")
      .split(".");
    if (zone !== "svc") return undefined;
    const own = caller.peering?.namespaces ?? [];
    const fullName = `${name}.${asked === undefined || own.includes(asked) ? own[0] : asked}`;
    const owners = this.#ownNames.of(fullName);
    const [key, rival] = owners.length > 0 ? owners : this.#sharedNames.of(fullName);
    return key && !rival ? this.#mirror.records.get(key) : undefined;
  }
}
