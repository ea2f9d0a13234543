import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { appKey, unavailable } from "@flyte-apps/shared";
import { EnrichedIdentitySchema, type Spec, Spec_DesiredState } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { notFound } from "../app-errors.ts";
import { isPrivate } from "../stored/exposure.ts";
import { FLYTE_APPS_KEYS, kserviceName } from "../stored/names.ts";
import {
  type Content,
  identityLabels,
  isStopped,
  readContent,
  sameContent,
  specAnnotations,
  storedId,
  storedRevision,
  stores,
  tryReadContent,
  versionAnnotations,
} from "../stored/stored-app.ts";
import { buildTemplate } from "../translate/template.ts";
import type { Intent } from "./intent.ts";
import {
  checkSize,
  type KeyPatch,
  runningLabels,
  STOPPED_LABELS,
  stoppedAnnotations,
  withAnnotations,
  withKeys,
} from "./manifests.ts";

export interface WriteContext {
  settings: Settings;
  now: string;
  /** Whether to count on Knative's allow-zero-initial-scale. */
  zeroInitialScale: boolean;
}

/** At most one write. It is a merge patch if `patch` is set, else it stores `result`. */
export interface Step {
  action: "none" | "create" | "update" | "start" | "stop";
  result: KService;
  patch?: object;
  isNewVersion: boolean;
  rollsPods: boolean;
}

/** The write that takes the KService from what it is to what the caller wants. Throws the refusals. */
export function decide(current: KService | undefined, intent: Intent, context: WriteContext): Step {
  const { id } = intent;
  if (!current || !stores(current, id) || current.metadata.deletionTimestamp) {
    if (!intent.mayCreate || !intent.content) throw notFound(id);
    if (current) throw nameTaken(current, intent);
    return createStep(intent, withCreator(intent.content, undefined, intent.actor), context);
  }
  const stored = tryReadContent(id, current.metadata);
  const content = newContent(current, stored, intent);
  // With nothing sent and nothing readable stored, this refuses before anything is written.
  const wanted = content ?? stored ?? readContent(id, current.metadata);
  const annotations = content && newVersion(content, storedRevision(current.metadata) + 1n, intent, context);
  const stops = intent.desired === "stop" || (intent.desired === "unchanged" && isStopped(current.metadata));
  if (stops && intent.restart)
    throw new ConnectError(`${appKey(id)} is stopped; start it instead`, Code.FailedPrecondition);
  // A spec that waits for the next start is checked now, while its sender can hear of a mistake.
  if (stops && content) buildTemplate(id, content.spec, context.settings);
  const step = stops
    ? stopStep(current, annotations, context)
    : runStep(current, stored, wanted, annotations, intent, context);
  if (step.isNewVersion) checkSize(step.result);
  return step;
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

/** What the caller sent, if it differs from what is stored and is to replace it. */
function newContent(current: KService, stored: Content | undefined, intent: Intent): Content | undefined {
  const sent = intent.content && withCreator(intent.content, stored, intent.actor);
  if (!sent || (stored && sameContent(stored, sent))) return undefined;
  const revision = storedRevision(current.metadata);
  if ((intent.basedOn ?? revision) === revision) return sent;
  if (intent.desired === "stop") return undefined;
  const message = `${appKey(intent.id)} is at revision ${revision}, not ${intent.basedOn}; get it again and redo the change`;
  throw new ConnectError(message, Code.Aborted);
}

/** Where callers are authenticated, the creator is who first deployed the app and not what a request claims. */
function withCreator(content: Content, stored: Content | undefined, actor: string): Content {
  if (actor === "") return content;
  const caller = create(EnrichedIdentitySchema, { principal: { case: "user", value: { id: { subject: actor } } } });
  return { ...content, spec: { ...content.spec, creator: stored ? stored.spec.creator : caller } };
}

function newVersion(
  content: Content,
  revision: bigint,
  { id, actor, reason }: Intent,
  { now }: WriteContext,
): KeyPatch {
  return {
    ...versionAnnotations(id, content, revision, { time: now, actor, reason }),
    [FLYTE_APPS_KEYS.updatedAt]: now,
  };
}

function createStep(intent: Intent, content: Content, context: WriteContext): Step {
  const { settings, now, zeroInitialScale } = context;
  const stops = intent.desired === "stop";
  const running = buildTemplate(intent.id, content.spec, settings);
  const template = stops ? withAnnotations(running, stoppedAnnotations(zeroInitialScale)) : running;
  const result = withKeys(
    { metadata: { name: kserviceName(intent.id), namespace: settings.namespace }, spec: { template } },
    { ...identityLabels(intent.id), ...(stops ? STOPPED_LABELS : runningLabels(isPrivate(content.spec, settings))) },
    { ...newVersion(content, 1n, intent, context), [FLYTE_APPS_KEYS.startedAt]: stops ? null : now },
  );
  checkSize(result);
  return { action: "create", result, isNewVersion: true, rollsPods: !stops };
}

function stopStep(current: KService, version: KeyPatch | undefined, { now, zeroInitialScale }: WriteContext): Step {
  const { resourceVersion } = current.metadata;
  const annotations = { ...version, [FLYTE_APPS_KEYS.updatedAt]: now };
  const isNewVersion = version !== undefined;
  if (isStopped(current.metadata)) {
    if (!isNewVersion) return { action: "none", result: current, isNewVersion, rollsPods: false };
    const patch = { metadata: { resourceVersion, annotations } };
    return { action: "update", result: withKeys(current, {}, annotations), patch, isNewVersion, rollsPods: false };
  }
  const scaling = stoppedAnnotations(zeroInitialScale);
  const spec = current.spec && { ...current.spec, template: withAnnotations(current.spec.template, scaling) };
  const patch = {
    metadata: { resourceVersion, labels: STOPPED_LABELS, annotations },
    spec: { template: { metadata: { annotations: scaling } } },
  };
  const result = withKeys({ ...current, spec }, STOPPED_LABELS, annotations);
  return { action: "stop", result, patch, isNewVersion, rollsPods: true };
}

function runStep(
  current: KService,
  stored: Content | undefined,
  { spec }: Content,
  version: KeyPatch | undefined,
  { id, restart, content: sent }: Intent,
  { settings, now }: WriteContext,
): Step {
  const starts = isStopped(current.metadata);
  const isNewVersion = version !== undefined;
  if (!starts && !restart && !isNewVersion) return { action: "none", result: current, isNewVersion, rollsPods: false };

  const template = buildTemplate(id, spec, settings);
  const givesSameTemplate = (other: Spec) => {
    try {
      return isDeepStrictEqual(buildTemplate(id, other, settings), template);
    } catch {
      // Flyte's Go service stores specs that we would refuse.
      return false;
    }
  };
  // The live template may stem from other defaults, so it is kept and not rebuilt when pods need not change.
  const rollsPods = starts || Boolean(restart) || !stored || !givesSameTemplate(stored.spec);
  const rolled = { template: withAnnotations(template, { [FLYTE_APPS_KEYS.restartedAt]: restart ? now : null }) };
  const desiredState = sent?.spec.desiredState ?? Spec_DesiredState.ACTIVE;
  const result = withKeys(
    { ...current, spec: rollsPods ? rolled : current.spec },
    { ...identityLabels(id), ...runningLabels(isPrivate(spec, settings)) },
    {
      ...(version ?? (starts && specAnnotations({ ...spec, desiredState }))),
      ...((starts || restart) && { [FLYTE_APPS_KEYS.startedAt]: now }),
      [FLYTE_APPS_KEYS.updatedAt]: now,
    },
  );
  return { action: starts ? "start" : "update", result, isNewVersion, rollsPods };
}
