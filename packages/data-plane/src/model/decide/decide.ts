import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService, RevisionTemplate } from "@flyte-apps/kube";
import { appKey, unavailable } from "@flyte-apps/shared";
import { type Spec, Spec_DesiredState } from "@flyte-apps/shared/api";
import { notFound } from "../app-errors.ts";
import { exposureKeys, keysToward, wantedExposure } from "../stored/exposure.ts";
import { hostKeys, hostLabel, hostList, requestedHosts } from "../stored/hosts.ts";
import { combined, type KeyPatch, patched, withKeys } from "../stored/key-patch.ts";
import { defaultHost, FLYTE_APPS_KEYS, FLYTE_KEYS, kserviceName } from "../stored/names.ts";
import { stopScaling, stopTemplate } from "../stored/stop-template.ts";
import {
  asApp,
  type Content,
  identityLabels,
  isStopped,
  readContent,
  sameContent,
  specAnnotations,
  storedId,
  storedRevision,
  tryReadContent,
  updatedAt,
} from "../stored/stored-app.ts";
import { secretsUsedBy } from "../stored/stored-secret.ts";
import { buildTemplate } from "../translate/template.ts";
import { type Decision, noWrite, type WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";
import { newVersion, withCreator } from "./new-version.ts";
import { checkPrecondition } from "./precondition.ts";

/** An app that exists, and what a caller wants of it. */
interface Change {
  current: KService;
  intent: Intent;
  /** The spec that the app has after the write. */
  spec: Spec;
  /** Set if that is a new version. */
  version?: KeyPatch;
  time: string;
}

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
  const edit = editOf(app, intent);
  if (edit && isOutdated(app, intent) && intent.desired !== "stop") throw outdated(app, intent);
  const content = isOutdated(app, intent) ? undefined : edit;
  // Preconditions compare this time, so it moves on even if the clock has not.
  const time = new Date(Math.max(context.now, updatedAt(app.metadata) + 1)).toISOString();
  const version = content && newVersion(content, storedRevision(app.metadata) + 1n, intent, time);
  const change = { current: app, intent, spec: (content ?? readContent(id, app.metadata)).spec, version, time };
  return endsStopped(app, intent) ? decideStop(change, context) : decideRun(change, context);
}

/** The spec that `decide` will translate, if any. A plain stop needs none, so that nothing can hold it up. */
export function specToBuild(current: KService | undefined, intent: Intent): Spec | undefined {
  const app = asApp(current, intent.id);
  if (!app) return intent.content?.spec;
  const edit = isOutdated(app, intent) ? undefined : editOf(app, intent);
  return (edit ?? (endsStopped(app, intent) ? undefined : tryReadContent(intent.id, app.metadata)))?.spec;
}

/** What the caller sent, if it differs from what is stored. */
export function editOf(app: KService, { id, content, actor }: Intent): Content | undefined {
  const stored = tryReadContent(id, app.metadata);
  const sent = content && withCreator(content, stored, actor);
  return sent && stored && sameContent(stored, sent) ? undefined : sent;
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

/** The labels that give an app the hosts of its spec, and the hosts among them that it does not hold yet. */
function hostsFor(spec: Spec, current: KService | undefined, { settings }: WriteContext) {
  const hosts = hostList(requestedHosts(spec, settings));
  const keys = hostKeys(hosts, current);
  return { keys, newHosts: hosts.filter((host) => keys.labels[hostLabel(host)]) };
}

function decideCreate(intent: Intent, content: Content, context: WriteContext): Decision {
  const { settings, storedSecrets, zeroInitialScale, orphanedRevision } = context;
  const name = kserviceName(intent.id);
  const time = new Date(context.now).toISOString();
  const stops = intent.desired === "stop";
  const running = buildTemplate(intent.id, content.spec, settings, storedSecrets);
  const template = stops ? stopTemplate(running, stopScaling(zeroInitialScale)).template : running;
  const hosts = hostsFor(content.spec, undefined, context);
  const keys = combined(
    { labels: identityLabels(intent.id), annotations: newVersion(content, orphanedRevision + 1n, intent, time) },
    stops ? STOPPED_KEYS : exposureKeys(wantedExposure(content.spec, settings)),
    hosts.keys,
    { annotations: { [FLYTE_APPS_KEYS.updatedAt]: time, [FLYTE_APPS_KEYS.startedAt]: stops ? null : time } },
  );
  const result = withKeys({ metadata: { name, namespace: settings.namespace }, spec: { template } }, keys);
  // Another app may have asked for this one's default host as its own.
  const ownHost = settings.gate.enabled ? defaultHost(name, settings) : undefined;
  const newHosts = [...new Set([...hosts.newHosts, ...(ownHost ? [ownHost] : [])])];
  return { action: "create", result, isNewVersion: true, rollsPods: !stops, newHosts };
}

function decideStop({ current, intent, spec, version, time }: Change, context: WriteContext): Decision {
  if (intent.restart)
    throw new ConnectError(`${appKey(intent.id)} is stopped; start it instead`, Code.FailedPrecondition);
  const wasRunning = !isStopped(current.metadata);
  if (!wasRunning && !version) return noWrite(current);
  // A spec that waits for the next start is checked now, while its sender can hear of a mistake.
  if (version) buildTemplate(intent.id, spec, context.settings, context.storedSecrets);
  const hosts = version && hostsFor(spec, current, context);
  const keys = combined(STOPPED_KEYS, hosts?.keys, { annotations: { ...version, [FLYTE_APPS_KEYS.updatedAt]: time } });
  const stop =
    wasRunning && current.spec ? stopTemplate(current.spec.template, stopScaling(context.zeroInitialScale)) : undefined;
  return {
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
}

function decideRun(change: Change, context: WriteContext): Decision {
  const { current, intent, spec, version, time } = change;
  const { settings, storedSecrets } = context;
  const starts = isStopped(current.metadata);
  const hosts = hostsFor(spec, current, context);
  // A name can have come to mean the secret of another scope, though the spec is the same.
  const secretsMoved = !isDeepStrictEqual(
    new Set(secretsUsedBy(current.spec?.template)),
    new Set(storedSecrets.values().map(({ objectName }) => objectName)),
  );
  const mustRoll = starts || Boolean(intent.restart) || secretsMoved;
  if (!mustRoll && !version && Object.keys(hosts.keys.labels).length === 0) return noWrite(current);

  const template = buildTemplate(intent.id, spec, settings, storedSecrets);
  // The live template may stem from other defaults, so it is kept and not rebuilt when pods need not change.
  const rollsPods = mustRoll || !storedSpecGives(template, change, context);
  const annotations = patched(template.metadata?.annotations, {
    [FLYTE_APPS_KEYS.restartedAt]: intent.restart ? time : null,
  });
  const rolled = { template: { ...template, metadata: { ...template.metadata, annotations } } };
  const desiredState = intent.content?.spec.desiredState ?? Spec_DesiredState.ACTIVE;
  const keys = combined(keysToward(wantedExposure(spec, settings), current), hosts.keys, {
    labels: { ...identityLabels(intent.id), [FLYTE_KEYS.stopped]: null },
    annotations: {
      ...(version ?? (starts && specAnnotations({ ...spec, desiredState }))),
      ...((starts || intent.restart) && { [FLYTE_APPS_KEYS.startedAt]: time }),
      [FLYTE_APPS_KEYS.updatedAt]: time,
    },
  });
  const result = withKeys({ ...current, spec: rollsPods ? rolled : current.spec }, keys);
  return {
    action: starts ? "start" : "update",
    result,
    isNewVersion: version !== undefined,
    rollsPods,
    newHosts: hosts.newHosts,
  };
}

function storedSpecGives(
  template: RevisionTemplate,
  { current, intent: { id } }: Change,
  context: WriteContext,
): boolean {
  try {
    const { spec } = readContent(id, current.metadata);
    return isDeepStrictEqual(buildTemplate(id, spec, context.settings, context.storedSecrets), template);
  } catch {
    // A stored spec may be damaged, or one that today's checks refuse.
    return false;
  }
}
