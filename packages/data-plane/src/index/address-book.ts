import { conditionOf, type KService, type Pod } from "@flyte-apps/kube";
import { appKey } from "@flyte-apps/shared";
import { belongsTo } from "../model/status/workload.ts";
import { storedId } from "../model/stored/stored-app.ts";

const NOBODY = "";

/** A pod's word that it has an address. */
interface Claim {
  address: string;
  /** By `appKey`, or NOBODY for a pod that is no app's. */
  app: string;
  /** For a pod that is being deleted, the time by which it is killed. */
  endsAt?: number;
}

/**
 * Which app's pod has which address. Kubernetes goes on showing a pod's address after the network has taken it back,
 * and may by then have given it to another tenant's pod. So only a pod that can still be running counts, and an address
 * that two such pods show is nobody's unless both are the same app's.
 */
export class AddressBook {
  readonly #byKService = new Map<string, Claim[]>();
  readonly #byAddress = new Map<string, Claim[]>();
  readonly #ending = new Set<Claim>();
  readonly #subscribers = new Set<Set<string>>();

  /** By `appKey`, or empty. */
  holderOf(address: string): string {
    const [first, ...others] = this.#byAddress.get(address) ?? [];
    return first && others.every(({ app }) => app === first.app) ? first.app : NOBODY;
  }

  /** Takes all pods with a KService's name, and our KServices of that name, of which a moving app has two. */
  update(name: string, pods: Pod[], services: KService[]): void {
    const claims = pods.filter(mayHaveNetwork).flatMap((pod) => claimsOf(pod, services));
    this.#replace(this.#byKService.get(name) ?? [], claims);
    if (claims.length > 0) this.#byKService.set(name, claims);
    else this.#byKService.delete(name);
  }

  /** A pod on a lost node stays listed long after it was to be killed, and no event marks that time. */
  dropOverdue(): void {
    this.#replace([...this.#ending].filter(isOverdue), []);
  }

  /** Gives a set that starts with every address, and gains each whose holder changes. The subscriber empties it. */
  subscribe(signal: AbortSignal): Set<string> {
    signal.throwIfAborted();
    const unsent = new Set(this.#byAddress.keys());
    this.#subscribers.add(unsent);
    signal.addEventListener("abort", () => this.#subscribers.delete(unsent), { once: true });
    return unsent;
  }

  #replace(old: Claim[], claims: Claim[]): void {
    const holders = new Map([...old, ...claims].map(({ address }) => [address, this.holderOf(address)]));
    for (const claim of old) {
      const others = this.#byAddress.get(claim.address)?.filter((other) => other !== claim) ?? [];
      if (others.length > 0) this.#byAddress.set(claim.address, others);
      else this.#byAddress.delete(claim.address);
      this.#ending.delete(claim);
    }
    for (const claim of claims) {
      if (isOverdue(claim)) continue;
      this.#byAddress.set(claim.address, [...(this.#byAddress.get(claim.address) ?? []), claim]);
      if (claim.endsAt !== undefined) this.#ending.add(claim);
    }
    for (const [address, before] of holders)
      if (this.holderOf(address) !== before) for (const unsent of this.#subscribers) unsent.add(address);
  }
}

function isOverdue({ endsAt = Infinity }: Claim): boolean {
  return endsAt <= Date.now();
}

function claimsOf(pod: Pod, services: KService[]): Claim[] {
  const service = services.find((candidate) => belongsTo(candidate, pod));
  const id = service && storedId(service);
  const { deletionTimestamp } = pod.metadata;
  const endsAt = deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
  return (pod.status?.podIPs ?? []).map(({ ip }) => ({ address: ip, app: id ? appKey(id) : NOBODY, endsAt }));
}

/** A pod that is not ready yet may call others as it starts, and one that is being deleted as it finishes its requests. */
function mayHaveNetwork(pod: Pod): boolean {
  const { phase, containerStatuses = [] } = pod.status ?? {};
  if (phase === "Succeeded" || phase === "Failed") return false;
  if (conditionOf(pod, "PodReadyToStartContainers")?.status === "False") return false;
  const hasEnded = containerStatuses.length > 0 && containerStatuses.every(({ state }) => state?.terminated);
  return !(pod.metadata.deletionTimestamp && hasEnded);
}
