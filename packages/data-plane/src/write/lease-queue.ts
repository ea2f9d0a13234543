import { randomUUID } from "node:crypto";
import { type Cluster, type Lease, listAll, type StringMap } from "@flyte-apps/kube";

/** Far longer than a write may take. An older Lease was left by a data plane that died. */
const EXPIRY_SECONDS = 120;

interface Place {
  /** The labels that all Leases of the queue have. */
  queue: StringMap;
  /** More labels, for those behind it to read. */
  labels?: StringMap;
  holder: string;
}

/** Runs `work` while a Lease of its own stands in a queue. `work` can ask, as often as it likes, which are still ahead. */
export async function inLeaseQueue<T>(
  cluster: Cluster,
  { queue, labels, holder }: Place,
  signal: AbortSignal,
  work: (leasesAhead: () => Promise<Lease[]>) => Promise<T>,
): Promise<T> {
  const name = `claim-${randomUUID()}`;
  const metadata = { name, labels: { ...labels, ...queue } };
  const spec = { holderIdentity: holder, leaseDurationSeconds: EXPIRY_SECONDS };
  try {
    const own = await cluster.create("leases", { metadata, spec }, { signal });
    return await work(async () => {
      const leases = await Array.fromAsync(listAll(cluster, "leases", { labels: queue }, signal));
      // Both times are the API server's, so our own clock plays no part.
      const expired = leases.filter((lease) => madeAt(own) - madeAt(lease) > EXPIRY_SECONDS * 1000);
      await Promise.all(expired.map(({ metadata }) => release(cluster, metadata.name)));
      return leases.filter((lease) => placeOf(lease) < placeOf(own) && !expired.includes(lease));
    });
  } finally {
    await release(cluster, name);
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
