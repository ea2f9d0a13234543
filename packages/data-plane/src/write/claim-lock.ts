import { randomUUID } from "node:crypto";
import { type Cluster, type Lease, listAll } from "@flyte-apps/kube";
import { Backoff, unavailable } from "@flyte-apps/shared";
import { hostLabel } from "../model/stored/hosts.ts";

const CLAIM_LABEL = "flyte.org/app-claim";
/** Far longer than a write may take. An older Lease was left by a data plane that died. */
const EXPIRY_SECONDS = 120;
/** Two writes for one app cannot take a host from each other, so its retry need not wait for the dead. */
const PATIENCE_MS = { ownApp: 1000, otherApp: 4000 };
const RETRY = { firstMs: 20, maxMs: 300, jitter: true };

/**
 * Runs `work` while no other app's write takes one of these hosts. Each write makes a Lease of its own in the home
 * namespace, and waits for those that were made before it.
 */
export async function withClaimLock<T>(
  cluster: Cluster,
  { hosts, holder }: { hosts: string[]; holder: string },
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  if (hosts.length === 0) return work();
  const name = `claim-${randomUUID()}`;
  const labels = Object.fromEntries([CLAIM_LABEL, ...hosts.map(hostLabel)].map((key) => [key, "true"]));
  const spec = { holderIdentity: holder, leaseDurationSeconds: EXPIRY_SECONDS };
  try {
    const own = await cluster.create("leases", { metadata: { name, labels }, spec }, { signal });
    await awaitTurn(cluster, own, hosts, signal);
    return await work();
  } finally {
    await release(cluster, name);
  }
}

async function awaitTurn(cluster: Cluster, own: Lease, hosts: string[], signal: AbortSignal): Promise<void> {
  const started = performance.now();
  for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
    const leases = await Array.fromAsync(listAll(cluster, "leases", { labels: { [CLAIM_LABEL]: true } }, signal));
    // Both times are the API server's, so our own clock plays no part.
    const expired = leases.filter((lease) => madeAt(own) - madeAt(lease) > EXPIRY_SECONDS * 1000);
    await Promise.all(expired.map(({ metadata }) => release(cluster, metadata.name)));
    const waitedMs = performance.now() - started;
    const earlier = leases.filter((lease) => placeOf(lease) < placeOf(own) && !expired.includes(lease));
    const rivals = earlier.filter(
      ({ spec }) => spec.holderIdentity !== own.spec.holderIdentity || waitedMs < PATIENCE_MS.ownApp,
    );
    const contested = hosts.find((host) => rivals.some(({ metadata }) => metadata.labels?.[hostLabel(host)]));
    if (!contested) return;
    if (waitedMs > PATIENCE_MS.otherApp) throw unavailable(`another deploy is taking the host ${contested}; try again`);
    signal.throwIfAborted();
  }
}

/** A Lease that stays behind expires. */
function release(cluster: Cluster, name: string): Promise<void> {
  return cluster.delete("leases", name).catch(() => {});
}

function madeAt({ metadata }: Lease): number {
  return Date.parse(metadata.creationTimestamp ?? "");
}

/** A Lease is never changed, so its version gives its place in the queue. */
function placeOf({ metadata }: Lease): bigint {
  return BigInt(metadata.resourceVersion ?? 0);
}
