import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { appKey, unavailable } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";
import { notFound } from "../app-errors.ts";
import { audienceOf } from "../stored/audience.ts";
import { digestKeys } from "../stored/digests.ts";
import { exposureFor, exposureKeys } from "../stored/exposure.ts";
import type { Fate } from "../stored/fate-notes.ts";
import { servesCustomHosts } from "../stored/hosts.ts";
import { combined, withKeys } from "../stored/key-patch.ts";
import { clusterHost, defaultHost, FLYTE_APPS_KEYS, FLYTE_KEYS, kserviceName } from "../stored/names.ts";
import { hasRolloutKey, rolloutKeys } from "../stored/rollout-state.ts";
import { stopScaling, stopTemplate } from "../stored/stop-template.ts";
import {
  asApp,
  type Content,
  identityLabels,
  isStopped,
  readContent,
  storedId,
  storedRevision,
  updatedAt,
  versionOf,
} from "../stored/stored-app.ts";
import { taggedNameIn } from "../stored/tags.ts";
import { refuseUnhonoured } from "../translate/caveats.ts";
import { buildTemplate } from "../translate/template.ts";
import { type Change, changesDigests, digestsAfter, hostsFor, storedSpecGives, withFates } from "./change.ts";
import { compare } from "./comparison.ts";
import { decideRun } from "./decide-run.ts";
import { type Decision, noWrite, type WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";
import { newVersion, withCreator } from "./new-version.ts";
import { warningsWithNoOld, withNothingToRollOut } from "./policy-choice.ts";
import { checkPrecondition } from "./precondition.ts";

const STOPPED_KEYS = combined(exposureKeys("hidden"), { labels: { [FLYTE_KEYS.stopped]: "true" } });

/** The write that takes the KService from what it is to what the caller wants. Throws the refusals. */
export function decide(current: KService | undefined, intent: Intent, context: WriteContext): Decision {
  const { id } = intent;
  const app = asApp(current, id);
  checkPrecondition(id, app, intent.precondition);
  if (!app) {
    if (!intent.mayCreate || !intent.content) throw notFound(id);
    if (current) throw nameTaken(current, intent);
    return decideCreate(intent, withCreator(intent.content, undefined, intent.actor), context);
  }
  const workload = { revisions: [], pods: [], warnings: [], ...context.children, service: app };
  const { stored, edit: sent, kept } = compare(app, intent);
  const edit = sent ?? (changesDigests(workload, intent) ? stored : undefined);
  if (edit && isOutdated(app, intent) && intent.desired !== "stop") throw outdated(app, intent);
  const content = isOutdated(app, intent) ? undefined : edit;
  // Preconditions compare this time, so it moves on even if the clock has not.
  const time = new Date(Math.max(context.now, updatedAt(app.metadata) + 1)).toISOString();
  const version = content && newVersion(content, storedRevision(app.metadata) + 1n, intent, time);
  const change = {
    current: app,
    workload,
    intent,
    spec: (content ?? stored ?? readContent(id, app.metadata)).spec,
    version,
    time,
  };
  const decision = endsStopped(app, intent) ? decideStop(change, context) : decideRun(change, context);
  if (content && !intent.rollback) refuseUnhonoured(content.spec, context.settings);
  return { ...decision, warnings: [...kept, ...(decision.warnings ?? [])] };
}

/** The spec that `decide` will translate, if any. A plain stop needs none, so that nothing can hold it up. */
export function specToBuild(current: KService | undefined, intent: Intent): Spec | undefined {
  const app = asApp(current, intent.id);
  if (!app || intent.rollback) return intent.content?.spec;
  const { stored, edit } = compare(app, intent);
  if (edit && !isOutdated(app, intent)) return edit.spec;
  return endsStopped(app, intent) ? undefined : stored?.spec;
}

export function isOutdated(app: KService, { basedOn }: Intent): boolean {
  return basedOn !== undefined && basedOn !== storedRevision(app.metadata);
}

export function outdated(app: KService, { id, basedOn, desired }: Intent): ConnectError {
  const revisions = `is at revision ${storedRevision(app.metadata)}, not ${basedOn}`;
  const outcome = desired === "stop" ? ". It is stopped, but the changed spec was not stored" : "";
  return new ConnectError(`${appKey(id)} ${revisions}${outcome}; get it again and redo the change`, Code.Aborted);
}

function endsStopped(app: KService, { desired }: Intent): boolean {
  return desired === "stop" || (desired === "unchanged" && isStopped(app.metadata));
}

function nameTaken(current: KService, { id }: Intent): ConnectError {
  const { name, deletionTimestamp } = current.metadata;
  if (deletionTimestamp) return unavailable(`the KService ${name} is still being deleted`);
  const owner = storedId(current);
  const holder = owner ? `the app ${appKey(owner)}` : "a KService that flyte-apps does not manage";
  return new ConnectError(
    `${appKey(id)} needs the name ${name}, which clashes with ${holder}`,
    Code.FailedPrecondition,
  );
}

function decideCreate(intent: Intent, content: Content, context: WriteContext): Decision {
  const { settings, storedSecrets, zeroInitialScale, orphanedRevision } = context;
  const name = kserviceName(intent.id);
  const time = new Date(context.now).toISOString();
  const stops = intent.desired === "stop";
  const running = buildTemplate(intent.id, content.spec, settings, storedSecrets);
  refuseUnhonoured(content.spec, settings);
  const template = stops ? stopTemplate(running, stopScaling(zeroInitialScale)).template : running;
  const hosts = hostsFor(content.spec, undefined, context);
  const keys = combined(
    { labels: identityLabels(intent.id), annotations: newVersion(content, orphanedRevision + 1n, intent, time) },
    stops ? STOPPED_KEYS : exposureKeys(exposureFor(audienceOf(content.spec), settings)),
    hosts.keys,
    { annotations: { [FLYTE_APPS_KEYS.updatedAt]: time, [FLYTE_APPS_KEYS.startedAt]: stops ? null : time } },
  );
  const unrun: Fate[] = [{ version: Number(orphanedRevision) + 1, outcome: "none" }];
  if (stops) keys.annotations[FLYTE_APPS_KEYS.fates] = JSON.stringify(unrun);
  const result = withKeys({ metadata: { name, namespace: settings.namespace }, spec: { template } }, keys);
  // Another app may have asked for this one's default host as its own.
  const ownHost = servesCustomHosts(settings) ? defaultHost(name, settings) : undefined;
  // Its name may also be one that Knative gives a version of another app.
  const taggedHost = taggedNameIn(name) && clusterHost(name, settings);
  const newHosts = [...new Set([...hosts.newHosts, ...[ownHost, taggedHost].flatMap((host) => host ?? [])])];
  const decision = { action: "create", result, isNewVersion: true, rollsPods: !stops, newHosts } as const;
  return stops
    ? withNothingToRollOut(decision, intent)
    : { ...decision, warnings: warningsWithNoOld(intent, intent.rollout) };
}

function decideStop(change: Change, context: WriteContext): Decision {
  const { current, intent, spec, version, time } = change;
  if (intent.restart)
    throw new ConnectError(`${appKey(intent.id)} is stopped; start it instead`, Code.FailedPrecondition);
  const wasRunning = !isStopped(current.metadata);
  if (!wasRunning && !version) return noWrite(current);
  // A spec that waits for the next start is checked now, while its sender can hear of a mistake.
  const template = version && buildTemplate(intent.id, spec, context.settings, context.storedSecrets);
  const digests = template && digestsAfter(change, storedSpecGives(template, change, context));
  const hosts = version && hostsFor(spec, current, context);
  const annotations = {
    ...version,
    ...(version && digestKeys(digests, version[FLYTE_KEYS.specSha] ?? "")),
    ...(hasRolloutKey(current) && rolloutKeys(undefined)),
    [FLYTE_APPS_KEYS.updatedAt]: time,
  };
  const unrun: Fate | undefined = version && { version: versionOf(current) + 1, outcome: "none", digests };
  const keys = combined(STOPPED_KEYS, hosts?.keys, { annotations: withFates(change, annotations, unrun) });
  const stop =
    wasRunning && current.spec ? stopTemplate(current.spec.template, stopScaling(context.zeroInitialScale)) : undefined;
  const decision: Decision = {
    action: wasRunning ? "stop" : "update",
    result: withKeys({ ...current, spec: stop ? { template: stop.template } : current.spec }, keys),
    patch: {
      metadata: { resourceVersion: current.metadata.resourceVersion, ...keys },
      spec: stop && { template: stop.patch, traffic: null },
    },
    isNewVersion: version !== undefined,
    rollsPods: wasRunning,
    newHosts: hosts?.newHosts ?? [],
  };
  return withNothingToRollOut(decision, intent);
}
