import { isDeepStrictEqual } from "node:util";
import type { KService, RevisionTemplate } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import { fateKeys, knownFates, liveFate } from "../status/fates.ts";
import type { Workload } from "../status/workload.ts";
import { bytesLeftBeside } from "../stored/annotations.ts";
import { pinnedDigests } from "../stored/digests.ts";
import type { Fate } from "../stored/fate-notes.ts";
import { hostKeys, hostLabel, hostList, requestedHosts } from "../stored/hosts.ts";
import { type KeyPatch, patched } from "../stored/key-patch.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { versionOf } from "../stored/stored-app.ts";
import { buildTemplate } from "../translate/template.ts";
import { compare } from "./comparison.ts";
import type { WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";

/** What must stay free among the annotations, for the keys of later writes. */
const SPARE_BYTES = 1024;

/** An app that exists, and what a caller wants of it. */
export interface Change {
  current: KService;
  workload: Workload;
  intent: Intent;
  /** The spec that the app has after the write. */
  spec: Spec;
  /** Set if that is a new version. */
  version?: KeyPatch;
  time: string;
}

/** The labels that give an app the hosts of its spec, and the hosts among them that it does not hold yet. */
export function hostsFor(spec: Spec, current: KService | undefined, { settings }: WriteContext) {
  const hosts = hostList(requestedHosts(spec, settings));
  const keys = hostKeys(hosts, current);
  return { keys, newHosts: hosts.filter((host) => keys.labels[hostLabel(host)]) };
}

export function storedSpecGives(
  template: RevisionTemplate,
  { current, intent }: Change,
  context: WriteContext,
): boolean {
  const { stored } = compare(current, intent);
  if (!stored) return false;
  try {
    return isDeepStrictEqual(buildTemplate(intent.id, stored.spec, context.settings, context.storedSecrets), template);
  } catch {
    // Today's checks may refuse a stored spec.
    return false;
  }
}

/** Whether a rollback asks for other digests than the app runs, or would run if it were started. */
export function changesDigests(workload: Workload, { rollback }: Intent): boolean {
  if (!rollback?.digests) return false;
  return !isDeepStrictEqual(rollback.digests, liveFate(workload)?.digests ?? pinnedDigests(workload.service));
}

/** A rollback's digests last until a restart, or a version with other pods. */
export function digestsAfter({ current, intent }: Change, hasSamePods: boolean): string[] | undefined {
  return intent.rollback?.digests ?? (hasSamePods && !intent.restart ? pinnedDigests(current) : undefined);
}

/** Adds to a write's annotations the fate of what it replaces, unless a spec at the size limit leaves no room. */
export function withFates(
  { current, workload, intent, version }: Change,
  annotations: KeyPatch,
  next?: Fate,
): KeyPatch {
  const isRejected = (fate: Fate) => version && intent.rollback?.rejectsCurrent && fate.version === versionOf(current);
  const fates = knownFates(workload).map((fate): Fate => (isRejected(fate) ? { ...fate, rolledBack: true } : fate));
  const noted = { ...annotations, ...fateKeys(workload, next ? [next, ...fates] : fates) };
  const fits = bytesLeftBeside(patched(current.metadata.annotations, noted)) >= SPARE_BYTES;
  return fits ? noted : { ...annotations, [FLYTE_APPS_KEYS.fates]: null };
}
