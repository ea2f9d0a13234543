import { type Logger, messageOf, Notifier } from "@flyte-apps/shared";
import type { AppIndex } from "../app-index/app-index.ts";
import { type Cluster, hasStatus } from "../cluster/cluster.ts";
import { KNATIVE } from "../cluster/knative-keys.ts";
import type { Revision } from "../cluster/objects.ts";
import { isObserved, type Workload } from "../status/workload.ts";
import { isStopped, storedId } from "../translate/stored-app.ts";

const RETRY_MS = 2000;

/**
 * The Revisions to delete so that a stopped app's pods go at once: all that are older than the stop's own,
 * and none before that one exists, since Knative would create the latest again as it was. Revisions of a
 * later start are newer, so even an outdated view cannot pick one.
 */
export function revisionsToSweep({ service, revisions }: Workload): Revision[] {
  if (!isStopped(service.metadata) || !storedId(service) || !isObserved(service)) return [];
  const own = revisions.find(({ metadata }) => metadata.name === service.status?.latestCreatedRevisionName);
  if (own?.metadata.annotations?.[KNATIVE.minScale] !== "0") return [];
  const generation = ({ metadata }: Revision) => Number(metadata.labels?.[KNATIVE.generation]);
  return revisions.filter((revision) => generation(revision) < generation(own) && !revision.metadata.deletionTimestamp);
}

/** Acts on what the index shows and not on requests, so any replica finishes a stop that another began. */
export async function runSweeper(
  cluster: Cluster,
  index: AppIndex,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  const due = new Set<string>();
  const wake = new Notifier();
  const doomedOf = (name: string) => {
    const service = index.view.service(name);
    return service && isStopped(service.metadata) ? revisionsToSweep(index.view.workload(service)) : [];
  };
  index.changes.on("change", (name) => {
    if (doomedOf(name).length === 0) return;
    due.add(name);
    wake.notify();
  });

  while (!signal.aborted) {
    if (due.size === 0) await wake.next(signal);
    const failed: string[] = [];
    for (const name of due) {
      due.delete(name);
      for (const { metadata } of doomedOf(name)) {
        await cluster.delete("revisions", metadata.name, { uid: metadata.uid, signal }).catch((error) => {
          if (hasStatus(error, 409) || signal.aborted) return;
          logger.warn({ revision: metadata.name, error: messageOf(error) }, "cannot delete a stopped app's Revision");
          failed.push(name);
        });
      }
    }
    for (const name of failed) due.add(name);
    if (failed.length > 0) await wake.next(signal, RETRY_MS);
  }
}
