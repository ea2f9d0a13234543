import { once } from "node:events";
import { type Cluster, WorkQueue } from "@flyte-apps/kube";
import { type DataPlaneContext, settingsOf } from "../config.ts";
import type { AppIndex } from "../index/app-index.ts";
import { nextOutcome } from "./next-outcome.ts";
import type { Outcome, Write } from "./step.ts";

/** A restart can find thousands of apps with a step due, and users' writes share the API server with these. */
const CONCURRENCY = 4;

/**
 * Does whatever a write has to leave for later. It acts on what the index shows and not on requests, so every
 * replica runs it, and any finishes what another began. Each write changes the index, which brings the next step.
 */
export async function runReconciler(
  cluster: Cluster,
  index: AppIndex,
  { config, logger }: DataPlaneContext,
  signal: AbortSignal,
): Promise<void> {
  const settings = settingsOf(config);

  function outcomeFor(name: string): Outcome | undefined {
    const service = index.view.service(name);
    return service && nextOutcome(index.view.workload(service), { settings, now: Date.now() });
  }

  async function carryOut(write: Write): Promise<void> {
    if ("deleteRevision" in write) {
      const { name, uid } = write.deleteRevision.metadata;
      return cluster.delete("revisions", name, { uid, signal });
    }
    await cluster.patch("services", write.patchService, write.patch, { signal });
  }

  const queue = new WorkQueue(
    async (name) => {
      const { write, lookAgainAt } = outcomeFor(name) ?? {};
      if (write) await carryOut(write);
      if (lookAgainAt !== undefined) queue.addAfter(name, lookAgainAt - Date.now());
    },
    logger,
    { concurrency: CONCURRENCY },
  );
  index.changes.on("change", (name) => {
    if (outcomeFor(name)) queue.add(name);
  });
  await once(signal, "abort");
  await queue.close();
}
