import type { KService } from "@flyte-apps/kube";
import { type Cluster, hasStatus, type WriteOptions } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { type AppName, Backoff, messageOf } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";
import { decide, type Step } from "../model/decide/decide.ts";
import type { Intent } from "../model/decide/intent.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { kserviceName } from "../model/stored/names.ts";
import { isStopped, stores, tryReadContent } from "../model/stored/stored-app.ts";
import type { History } from "./history.ts";

export interface WriterOptions {
  cluster: Cluster;
  view: ClusterView;
  history: History;
  settings: Settings;
  logger: Logger;
}

export interface ApplyOptions extends WriteOptions {
  signal: AbortSignal;
  /** Hears of each step before the cluster can refuse it. */
  onDecided?: (step: Step, current: KService | undefined) => void;
}

const MAX_TRIES = 15;
const RETRY = { firstMs: 5, maxMs: 100, jitter: true };

/** Carries decisions out. Each try starts from the API server's copy, never the index's, which may be behind. */
export class AppWriter {
  readonly #options: WriterOptions;
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  /** Resolves to the KService as stored. */
  apply(intent: Intent, options: ApplyOptions): Promise<KService> {
    const { cluster, view, settings } = this.#options;
    const name = kserviceName(intent.id);
    let zeroInitialScale = true;
    return this.#retrying(name, options.signal, async () => {
      const current = await cluster.get("services", name, options);
      // Even a refusal tells the caller something of this state, so later reads must not predate it.
      if (current && stores(current, intent.id)) view.noteWritten(current);
      for (;;) {
        const step = decide(current, intent, { settings, zeroInitialScale, now: new Date().toISOString() });
        options.onDecided?.(step, current);
        try {
          return await this.#carryOut(step, current, options);
        } catch (error) {
          if (hasStatus(error, 409) || (hasStatus(error, 404) && current)) throw error;
          const mayFallBack = zeroInitialScale && isStopped(step.result.metadata);
          if (!mayFallBack || !hasStatus(error, 400) || !error.message.includes("initial-scale")) {
            throw explainClusterError(error, tryReadContent(intent.id, step.result.metadata)?.spec);
          }
          zeroInitialScale = false;
        }
      }
    });
  }

  async delete(id: AppName, signal: AbortSignal): Promise<void> {
    const { cluster, view, history } = this.#options;
    const name = kserviceName(id);
    const doomed = await this.#retrying(name, signal, async () => {
      const seen = view.service(name);
      const current = await cluster.get("services", name, { signal });
      if (!current || !stores(current, id)) return seen && stores(seen, id) ? seen : undefined;
      view.noteWritten(current);
      await cluster.delete("services", name, { uid: current.metadata.uid, signal });
      await this.#tidy(name, history.remove(current));
      return current;
    });
    if (!doomed) return;
    // Kubernetes does not say at which version it deleted, so only the view can tell when reads are safe.
    await view.catchUp([], signal);
    await view.until(() => view.service(name)?.metadata.uid !== doomed.metadata.uid, signal);
  }

  async #carryOut(step: Step, current: KService | undefined, options: ApplyOptions): Promise<KService> {
    const { view, history } = this.#options;
    if (step.action === "none") return step.result;
    if (options.dryRun) return this.#write(step, options);
    if (step.isNewVersion && current) await history.ensureSaved(current, options.signal);
    const written = await this.#write(step, options);
    view.noteWritten(written);
    if (step.isNewVersion) await this.#tidy(written.metadata.name, history.save(written));
    return written;
  }

  async #write({ action, result, patch }: Step, options: WriteOptions): Promise<KService> {
    const { cluster } = this.#options;
    if (patch) return cluster.patch("services", result.metadata.name, patch, options);
    if (action !== "create") return cluster.update("services", result, options);
    return cluster.create("services", result, options).catch(async (error) => {
      if (!hasStatus(error, 404) || !error.message.startsWith("namespaces ") || options.dryRun) throw error;
      await cluster.createNamespace().catch(() => Promise.reject(error));
      return cluster.create("services", result, options);
    });
  }

  /** The write that the caller asked for has happened, so a failure here must not read as its failure. */
  async #tidy(kservice: string, work: Promise<void>): Promise<void> {
    await work.catch((error) =>
      this.#options.logger.warn({ kservice, error: messageOf(error) }, "cannot update an app's history"),
    );
  }

  /** One app's writes take turns within this process, which leaves only conflicts with others to retry. */
  #retrying<T>(name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const run = async () => {
      for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
        signal.throwIfAborted();
        try {
          return await work();
        } catch (error) {
          const raced = hasStatus(error, 409) || (hasStatus(error, 404) && error.message.includes(`"${name}"`));
          if (!raced || backoff.failures + 1 === MAX_TRIES) throw explainClusterError(error);
        }
      }
    };
    const result = (this.#lastInLine.get(name) ?? Promise.resolve()).then(run);
    const done = result
      .catch(() => {})
      .then(() => {
        if (this.#lastInLine.get(name) === done) this.#lastInLine.delete(name);
      });
    this.#lastInLine.set(name, done);
    return result;
  }
}
