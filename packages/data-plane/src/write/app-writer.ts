import { Code, ConnectError } from "@connectrpc/connect";
import { type Cluster, hasStatus, type KService, type WriteOptions } from "@flyte-apps/kube";
import { type AppName, Backoff } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";
import { notFound } from "../model/app-errors.ts";
import { decide, isOutdated, outdated, specToBuild } from "../model/decide/decide.ts";
import type { Decision, WriteContext } from "../model/decide/decision.ts";
import { type Edit, editOf } from "../model/decide/edit.ts";
import type { Intent } from "../model/decide/intent.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import type { Workload } from "../model/status/workload.ts";
import { kserviceName } from "../model/stored/names.ts";
import { asApp, isStopped, storedRevision, stores, tryReadContent } from "../model/stored/stored-app.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import type { Uploads } from "../uploads/uploads.ts";
import type { History } from "./history.ts";
import { HostClaims } from "./host-claims.ts";
import { requireStartable } from "./run-version.ts";

export interface WriterOptions {
  cluster: Cluster;
  view: ClusterView;
  history: History;
  secrets: SecretStore | undefined;
  uploads: Uploads;
  settings: Settings;
  hasFigures: boolean;
}

export interface ApplyOptions extends WriteOptions {
  signal: AbortSignal;
  /** Hears of each decision before the cluster can refuse it. */
  onDecided?: (decision: Decision, current: KService | undefined) => void;
}

export interface Applied {
  action: Decision["action"];
  decision: Decision;
  /** As stored. */
  service: KService;
}

const MAX_TRIES = 15;
const RETRY = { firstMs: 5, maxMs: 100, jitter: true };

/** Carries decisions out. A change starts from the API server's copy, never the index's, which may be behind. */
export class AppWriter {
  readonly #options: WriterOptions;
  readonly #hosts: HostClaims;
  /** By KService name, the end of this process's queue of writes to it. */
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  constructor(options: WriterOptions) {
    this.#options = options;
    this.#hosts = new HostClaims(options.cluster, options.settings);
  }

  apply(intent: Intent, options: ApplyOptions): Promise<Applied> {
    const { cluster, view } = this.#options;
    const name = kserviceName(intent.id);
    let seemsNew = intent.mayCreate && !options.dryRun;
    return this.#retrying(name, options.signal, async () => {
      const created = seemsNew && !view.service(name) && (await this.#tryCreate(intent, options));
      if (created) return created;
      seemsNew = false;
      const current = await cluster.get("services", name, options);
      // Even a refusal tells the caller something of this state, so later reads must not predate it.
      if (current && stores(current, intent.id)) view.noteWritten(current);
      const edit = editOf(current, intent);
      const applied = await this.#attempt(current, intent, edit, options);
      if (current && edit.changed) await this.#refuseLostEdit(applied.service, current, intent, options.signal);
      return applied;
    });
  }

  /** Sends the merge patch that `patchFor` makes of the app as it is stored, if it makes one. */
  patch(id: AppName, patchFor: (workload: Workload) => object | undefined, signal: AbortSignal): Promise<KService> {
    const { cluster, view } = this.#options;
    const name = kserviceName(id);
    return this.#retrying(name, signal, async () => {
      const current = asApp(await cluster.get("services", name, { signal }), id);
      if (!current) throw notFound(id);
      view.noteWritten(current);
      const patch = patchFor(view.workload(current));
      const written = patch ? await cluster.patch("services", name, patch, { signal }) : current;
      view.noteWritten(written);
      return written;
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
      await history.remove(current);
      return current;
    });
    if (!doomed) return;
    // Kubernetes does not say at which version it deleted, so only the view can tell when reads are safe.
    await view.catchUp([], signal);
    await view.until(() => view.service(name)?.metadata.uid !== doomed.metadata.uid, signal);
  }

  /** Creates an app without asking whether it is there. A refusal may stem from that guess, so it is not passed on. */
  async #tryCreate(intent: Intent, options: ApplyOptions): Promise<Applied | undefined> {
    try {
      return await this.#attempt(undefined, intent, editOf(undefined, intent), options);
    } catch (error) {
      if (hasStatus(error, 409) || (error instanceof ConnectError && error.code !== Code.Unavailable)) return undefined;
      throw error;
    }
  }

  async #contextFor(
    current: KService | undefined,
    intent: Intent,
    edit: Edit,
    signal: AbortSignal,
  ): Promise<WriteContext> {
    const { view, history, secrets, settings, hasFigures } = this.#options;
    const spec = specToBuild(current, intent, edit);
    const [storedSecrets = new Map(), orphanedRevision] = await Promise.all([
      spec && secrets?.resolve(intent.id, spec, signal),
      !current && intent.mayCreate ? history.orphanedRevision(intent.id, signal) : 0n,
    ]);
    const children = current && view.workload(current);
    return { settings, storedSecrets, orphanedRevision, children, hasFigures, zeroInitialScale: true, now: Date.now() };
  }

  async #attempt(
    current: KService | undefined,
    intent: Intent,
    edit: Edit,
    options: ApplyOptions,
    known?: WriteContext,
  ): Promise<Applied> {
    const context = known ?? (await this.#contextFor(current, intent, edit, options.signal));
    const decision = decide(current, intent, context, edit);
    const { result, eventual = result } = decision;
    options.onDecided?.(decision, current);
    const stops = isStopped(result.metadata);
    if (!stops && eventual.spec) await this.#options.uploads.requireBundle(eventual.spec.template);
    if (current && decision.restores) await requireStartable(current, decision.restores, this.#options, options.signal);
    try {
      return { action: decision.action, decision, service: await this.#carryOut(decision, current, options) };
    } catch (error) {
      if (hasStatus(error, 409) || (hasStatus(error, 404) && current)) throw error;
      if (stops && context.zeroInitialScale && hasStatus(error, 400) && error.message.includes("initial-scale"))
        return this.#attempt(current, intent, edit, options, { ...context, zeroInitialScale: false });
      throw explainClusterError(error, tryReadContent(intent.id, result.metadata)?.spec);
    }
  }

  /**
   * A stop wins even with an outdated revision, but its spec is then not stored. Flyte's SDK sends the spec back as
   * it got it, so nothing is lost unless the spec differs from that revision's.
   */
  async #refuseLostEdit(stored: KService, current: KService, intent: Intent, signal: AbortSignal) {
    if (!isOutdated(current, intent)) return;
    const versions = await this.#options.history.versions(stored, signal);
    const annotations = versions.find((annotations) => storedRevision({ annotations }) === intent.basedOn);
    if (!annotations || editOf({ metadata: { ...current.metadata, annotations } }, intent).changed)
      throw outdated(current, intent);
  }

  async #carryOut(decision: Decision, current: KService | undefined, options: ApplyOptions): Promise<KService> {
    const { cluster, view, history } = this.#options;
    const { action, result, eventual, isNewVersion, newHosts } = decision;
    const { name } = result.metadata;
    if (action === "none") return result;
    if (eventual) await cluster.update("services", eventual, { signal: options.signal, dryRun: true });
    if (options.dryRun) {
      await this.#hosts.requireFree(newHosts, name, options.signal);
      return this.#write(decision, options);
    }
    if (isNewVersion && current) await history.ensureSaved(current, options.signal);
    const written = await this.#hosts.taking(newHosts, name, options.signal, () => this.#write(decision, options));
    view.noteWritten(written);
    if (isNewVersion) history.save(written);
    return written;
  }

  async #write({ action, result, patch }: Decision, options: WriteOptions): Promise<KService> {
    const { cluster } = this.#options;
    if (patch) return cluster.patch("services", result.metadata.name, patch, options);
    if (action !== "create") return cluster.update("services", result, options);
    return cluster.create("services", result, options).catch(async (error) => {
      if (!hasStatus(error, 404) || !error.message.startsWith("namespaces ") || options.dryRun) throw error;
      await cluster.createNamespace().catch(() => Promise.reject(error));
      return cluster.create("services", result, options);
    });
  }

  /** One app's writes are queued within this process, which leaves only conflicts with others to retry. */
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
