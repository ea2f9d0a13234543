import { once } from "node:events";
import { WorkQueue } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { compare, type Question, type Reading, type Sources } from "../figures/compare.ts";
import type { AppIndex } from "../index/app-index.ts";
import type { RunOptions } from "../write/run-version.ts";
import { carryOut } from "./carry-out.ts";
import { nextOutcome } from "./next-outcome.ts";
import type { Outcome } from "./step.ts";

/** A restart can find thousands of apps with a step due, and users' writes share the API server with these. */
const CONCURRENCY = 4;

interface ReconcilerOptions extends RunOptions {
  index: AppIndex;
  figures: Sources;
}

/**
 * Does whatever a write has to leave for later. It acts on what the index shows and not on requests, so every
 * replica runs it, and any finishes what another began. Each write changes the index, which brings the next step.
 */
export async function runReconciler(options: ReconcilerOptions, logger: Logger, signal: AbortSignal): Promise<void> {
  const { index, figures, settings } = options;
  const readings = new Map<string, Reading>();
  const asking = new Set<string>();

  function outcomeFor(name: string): Outcome | undefined {
    const service = index.view.service(name);
    const context = { settings, now: Date.now(), reading: readings.get(name) };
    const outcome = service && nextOutcome(index.view.workload(service), context);
    if (!outcome) readings.delete(name);
    return outcome;
  }

  /** Outside the queue, so that a Prometheus which hangs holds up no other app's step. */
  async function fetchReading(name: string, question: Question): Promise<void> {
    if (asking.has(name)) return;
    asking.add(name);
    const reading = await compare(figures, question);
    asking.delete(name);
    if (reading.problem && reading.problem !== readings.get(name)?.problem)
      logger.warn({ kservice: name, error: reading.problem }, "cannot read a canary's figures");
    readings.set(name, reading);
    queue.add(name);
  }

  const queue = new WorkQueue(
    async (name) => {
      const { write, lookAgainAt, ask } = outcomeFor(name) ?? {};
      const { namespace = settings.namespace } = index.view.service(name)?.metadata ?? {};
      if (ask) void fetchReading(name, { ...ask, namespace });
      if (write) await carryOut(write, namespace, options, signal);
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
