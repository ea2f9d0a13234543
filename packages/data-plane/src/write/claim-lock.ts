import type { Cluster, Lease } from "@flyte-apps/kube";
import { Backoff, unavailable } from "@flyte-apps/shared";
import { hostLabel } from "../model/stored/hosts.ts";
import { inLeaseQueue } from "./lease-queue.ts";

const CLAIM_LABEL = "flyte.org/app-claim";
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
  const labels = Object.fromEntries(hosts.map((host) => [hostLabel(host), "true"]));
  return inLeaseQueue(cluster, { queue: { [CLAIM_LABEL]: "true" }, labels, holder }, signal, async (leasesAhead) => {
    await awaitTurn(leasesAhead, holder, hosts, signal);
    return work();
  });
}

async function awaitTurn(leasesAhead: () => Promise<Lease[]>, holder: string, hosts: string[], signal: AbortSignal) {
  const started = performance.now();
  for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
    const earlier = await leasesAhead();
    const waitedMs = performance.now() - started;
    const rivals = earlier.filter(({ spec }) => spec.holderIdentity !== holder || waitedMs < PATIENCE_MS.ownApp);
    const contested = hosts.find((host) => rivals.some(({ metadata }) => metadata.labels?.[hostLabel(host)]));
    if (!contested) return;
    if (waitedMs > PATIENCE_MS.otherApp) throw unavailable(`another deploy is taking the host ${contested}; try again`);
    signal.throwIfAborted();
  }
}
