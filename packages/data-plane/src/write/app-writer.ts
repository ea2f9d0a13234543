import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import { beside, type ControllerRevision, hasStatus, type KService, type WriteOptions } from "@flyte-apps/kube";
import type { AppName } from "@flyte-apps/shared";
import type { ClusterView } from "../index/cluster-view.ts";
import { notFound } from "../model/app-errors.ts";
import { decide, isOutdated, outdated, specToBuild } from "../model/decide/decide.ts";
import type { Decision, WriteContext } from "../model/decide/decision.ts";
import { type Edit, editOf } from "../model/decide/edit.ts";
import type { Intent } from "../model/decide/intent.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { unlessOnlyForQuota } from "../model/quota-refusal.ts";
import type { Workload } from "../model/status/workload.ts";
import { type KeyPatch, patchWith, withKeys } from "../model/stored/key-patch.ts";
import { moveOf, standsAlone } from "../model/stored/move-state.ts";
import { defaultHost, kserviceName, kserviceNames } from "../model/stored/names.ts";
import { appUid, asApp, isStopped, storedRevision, stores, tryReadContent } from "../model/stored/stored-app.ts";
import { requireOwner, transferKeys, transferOf } from "../model/stored/transfer-state.ts";
import { namespacesOf } from "../model/tenancy.ts";
import { actionOf } from "../model/timeline/actions.ts";
import { type Action, recentKeys } from "../model/timeline/entries.ts";
import type { AppFinder } from "./app-finder.ts";
import { AppLimit } from "./app-limit.ts";
import { HostClaims, hostTaken, NameTaken } from "./host-claims.ts";
import type { Preparation } from "./preparation.ts";
import type { Pruner } from "./pruner.ts";
import { type RunOptions, requireStartable } from "./run-version.ts";
import { sendDecision } from "./send-decision.ts";
import { WriteQueue } from "./write-queue.ts";

export interface WriterOptions extends RunOptions {
  view: ClusterView;
  finder: AppFinder;
  pruner: Pruner;
  hasFigures: boolean;
  /** Comes before every other preparation of a write that stores a new version, even one that is not to run. */
  prepareVersion?: Preparation;
}

export interface ApplyOptions extends WriteOptions {
  signal: AbortSignal;
  /** As in PendingWrite. */
  bringsUploads?: boolean;
  /** Hears of each decision before the cluster can refuse it. */
  onDecided?: (decision: Decision, current: KService | undefined) => void;
}

/** The app as this process last saw it, and what the caller's content would change in that. */
interface Guess {
  current?: KService;
  edit: Edit;
}

export interface Applied {
  action: Decision["action"];
  decision: Decision;
  /** As stored. */
  service: KService;
}

/**
 * Carries decisions out. A copy that may be behind can only lead to a write that the API server refuses if it is.
 * Every other answer, be it a refusal or that nothing changes, comes from the API server's own copy.
 */
export class AppWriter {
  readonly #options: WriterOptions;
  readonly #hosts: HostClaims;
  readonly #appLimit: AppLimit;
  readonly #queue = new WriteQueue();

  constructor(options: WriterOptions) {
    this.#options = options;
    this.#hosts = new HostClaims(options.cluster, options.finder, options.settings);
    this.#appLimit = new AppLimit(options.cluster, options.finder, options.settings);
  }

  apply(intent: Intent, options: ApplyOptions): Promise<Applied> {
    const { finder, view } = this.#options;
    let mayGuess = !options.dryRun;
    return this.#queue.run(intent.id, options.signal, async () => {
      const guess = mayGuess ? this.#guess(intent) : undefined;
      const guessed = guess?.edit.changed && (await this.#tryUnread(guess, intent, options));
      if (guessed) return guessed;
      mayGuess = false;
      const current = await finder.find(intent.id, options.signal);
      if (!current) return this.#create(intent, editOf(undefined, intent), options);
      // Even a refusal tells the caller something of this state, so later reads must not predate it.
      if (stores(current, intent.id)) view.noteWritten(current);
      const isAsGuessed = guess?.current?.metadata.resourceVersion === current.metadata.resourceVersion;
      const edit = guess && isAsGuessed ? guess.edit : editOf(current, intent);
      const applied = await this.#change(current, intent, edit, options);
      if (edit.changed) await this.#refuseLostEdit(applied.service, current, intent, options.signal);
      return applied;
    });
  }

  /** Sends the merge patch that `patchFor` makes of the app as it is stored, if it makes one, and notes `action`. */
  patch(
    id: AppName,
    patchFor: (workload: Workload) => object | undefined,
    signal: AbortSignal,
    action?: Action,
  ): Promise<KService> {
    const ownersPatch = (workload: Workload) => {
      requireOwner(workload.service, id);
      return patchFor(workload);
    };
    return this.#patch(id, ownersPatch, signal, action);
  }

  /** Stores what `next` makes of the app's move between clusters. */
  async changeTransfer(id: AppName, next: (workload: Workload) => KeyPatch, signal: AbortSignal): Promise<void> {
    const patchFor = (workload: Workload) => {
      const { resourceVersion } = workload.service.metadata;
      const annotations = next(workload);
      const isSame = isDeepStrictEqual(annotations, transferKeys(transferOf(workload.service)));
      return isSame ? undefined : { metadata: { resourceVersion, annotations } };
    };
    await this.#patch(id, patchFor, signal);
  }

  /** `mayDelete` sees the KService as it is when it goes. */
  async delete(id: AppName, signal: AbortSignal, mayDelete = (_: KService) => true): Promise<void> {
    const { cluster, finder, view, history } = this.#options;
    const doomed = await this.#queue.run(id, signal, async () => {
      const seen = view.serviceFor(id);
      const current = await finder.find(id, signal);
      if (!current || !stores(current, id)) return seen;
      view.noteWritten(current);
      if (!mayDelete(current)) return undefined;
      const { name, uid, resourceVersion } = current.metadata;
      // A move could hand the app over meanwhile, and it would then live on.
      const unchanged = moveOf(current)?.phase === "leaving" || transferOf(current) ? { resourceVersion } : {};
      await beside(cluster, current).delete("services", name, { uid, ...unchanged, signal });
      await history.remove(current);
      return current;
    });
    if (!doomed) return;
    // Kubernetes does not say at which version it deleted, so only the view can tell when reads are safe.
    await view.catchUp([], signal);
    await view.until(() => {
      const seen = view.service(doomed.metadata.name);
      return !seen || appUid(seen) !== appUid(doomed);
    }, signal);
  }

  #patch(
    id: AppName,
    patchFor: (workload: Workload) => object | undefined,
    signal: AbortSignal,
    action?: Action,
  ): Promise<KService> {
    const { timeline, finder, view } = this.#options;
    return this.#queue.run(id, signal, async () => {
      const current = asApp(await finder.find(id, signal), id);
      if (!current) throw notFound(id);
      view.noteWritten(current);
      const patch = patchFor(view.workload(current));
      const written = patch ? await timeline.patch(current, patch, action, signal) : current;
      view.noteWritten(written);
      return written;
    });
  }

  #guess(intent: Intent): Guess | undefined {
    const { view } = this.#options;
    const seen = view.serviceFor(intent.id);
    if (!seen) return intent.mayCreate ? { edit: editOf(undefined, intent) } : undefined;
    const current = asApp(view.whole(seen), intent.id);
    if (!current || !standsAlone(current) || isOutdated(current, intent) || intent.arrival) return undefined;
    return { current, edit: editOf(current, intent) };
  }

  /** Stores a new version without reading first. A refusal may stem from the guess, so it is not passed on. */
  async #tryUnread({ current, edit }: Guess, intent: Intent, options: ApplyOptions): Promise<Applied | undefined> {
    // Saving its version could leave a record of an app that has been deleted.
    if (current && !(await this.#options.history.isKnownSaved(current))) return undefined;
    try {
      return await (current ? this.#change(current, intent, edit, options) : this.#create(intent, edit, options));
    } catch (error) {
      const isRefusal = error instanceof ConnectError && error.code !== Code.Unavailable;
      if (isRefusal || hasStatus(error, 404, 409)) return undefined;
      throw error;
    }
  }

  async #change(current: KService, intent: Intent, edit: Edit, options: ApplyOptions): Promise<Applied> {
    const context = await this.#contextFor(current, intent, edit, options.signal);
    return this.#attempt(current, intent, edit, context, options);
  }

  /** Among tenants, a name that another app has is no reason to refuse, which would also tell of that app. */
  async #create(intent: Intent, edit: Edit, options: ApplyOptions): Promise<Applied> {
    const { history, settings } = this.#options;
    const { id, mayCreate } = intent;
    const known = await this.#contextFor(undefined, intent, edit, options.signal);
    for (const newName of settings.tenants.enabled ? kserviceNames(id) : [kserviceName(id)]) {
      const orphans = mayCreate ? await history.orphans(id, newName, namespacesOf(id, settings), options.signal) : [];
      const context = { ...known, newName, orphanedRevision: newestAmong(orphans) };
      try {
        const applied = await this.#attempt(undefined, intent, edit, context, options);
        if (!options.dryRun) await history.adopt(applied.service, orphans, options.signal);
        return applied;
      } catch (error) {
        if (!(error instanceof NameTaken)) throw error;
      }
    }
    throw hostTaken(defaultHost(kserviceName(id), settings) ?? kserviceName(id));
  }

  async #contextFor(
    current: KService | undefined,
    intent: Intent,
    edit: Edit,
    signal: AbortSignal,
  ): Promise<WriteContext> {
    const { view, secrets, settings, hasFigures } = this.#options;
    const spec = specToBuild(current, intent, edit);
    const storedSecrets = (spec && (await secrets?.resolve(intent.id, spec, signal))) ?? new Map();
    const children = current && view.workload(current);
    return {
      settings,
      storedSecrets,
      orphanedRevision: 0n,
      children,
      hasFigures,
      zeroInitialScale: true,
      now: Date.now(),
    };
  }

  async #attempt(
    current: KService | undefined,
    intent: Intent,
    edit: Edit,
    context: WriteContext,
    options: ApplyOptions,
  ): Promise<Applied> {
    const decision = decide(current, intent, context, edit);
    const { result, eventual = result } = decision;
    options.onDecided?.(decision, current);
    const stops = isStopped(result.metadata);
    const { dryRun, bringsUploads, signal } = options;
    const write = { id: intent.id, current, service: eventual, dryRun, bringsUploads, signal };
    if (decision.isNewVersion && !bringsUploads) await this.#options.prepareVersion?.(write);
    if (!current || (!stops && decision.action !== "none")) await this.#options.prepare(write);
    if (current && decision.restores) await requireStartable(current, decision.restores, this.#options, signal);
    try {
      return {
        action: decision.action,
        decision,
        service: await this.#carryOut(intent, decision, current, options),
      };
    } catch (error) {
      if (hasStatus(error, 409) || (hasStatus(error, 404) && current)) throw error;
      if (stops && context.zeroInitialScale && hasStatus(error, 400) && error.message.includes("initial-scale"))
        return this.#attempt(current, intent, edit, { ...context, zeroInitialScale: false }, options);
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

  async #carryOut(intent: Intent, decision: Decision, current: KService | undefined, options: ApplyOptions) {
    const { cluster, view, history, timeline, pruner } = this.#options;
    const { action, result, isNewVersion } = decision;
    const { id } = intent;
    const { signal } = options;
    if (action === "none") return result;
    // The timeline's entries make way for a large spec, so they must not get a dry run refused.
    const bare = withAnnotations(decision, recentKeys([]));
    const { eventual } = bare;
    if (eventual)
      await beside(cluster, eventual).update("services", eventual, { signal, dryRun: true }).catch(unlessOnlyForQuota);
    if (options.dryRun) {
      await this.#hosts.requireFree(id, decision, signal);
      return (await sendDecision(cluster, bare, options).catch(unlessOnlyForQuota)) ?? result;
    }
    if (isNewVersion && current) await history.ensureSaved(current, signal);
    const send = (annotations: KeyPatch) =>
      this.#hosts.taking(id, decision, signal, () =>
        sendDecision(cluster, withAnnotations(decision, annotations), options),
      );
    const written = await (current
      ? timeline.record({ current, result, action: actionOf(decision, intent), send }, signal)
      : this.#appLimit.takingPlace(id, signal, () => send({})));
    view.noteWritten(written);
    if (isNewVersion && current) {
      history.save(written);
      pruner.afterNewVersion(written);
    }
    return written;
  }
}

function withAnnotations(decision: Decision, annotations: KeyPatch): Decision {
  const { result, eventual, patch } = decision;
  return {
    ...decision,
    result: withKeys(result, { annotations }),
    eventual: eventual && withKeys(eventual, { annotations }),
    patch: patch && patchWith(patch, annotations),
  };
}

function newestAmong(records: ControllerRevision[]): bigint {
  return BigInt(Math.max(0, ...records.map(({ revision }) => revision)));
}
