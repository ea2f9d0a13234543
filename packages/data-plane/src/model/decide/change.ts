import type { KService } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import { fateKeys, knownFates } from "../status/fates.ts";
import type { Workload } from "../status/workload.ts";
import { bytesLeftBeside } from "../stored/annotations.ts";
import type { Fate } from "../stored/fate-notes.ts";
import { hostKeys, hostLabel, hostList, requestedHosts } from "../stored/hosts.ts";
import { type KeyPatch, patched } from "../stored/key-patch.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { type Content, versionOf } from "../stored/stored-app.ts";
import type { WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";

/** What must stay free among the annotations, for the keys of later writes. */
const SPARE_BYTES = 1024;

/** An app that exists, and what a caller wants of it. */
export interface Change {
  current: KService;
  workload: Workload;
  intent: Intent;
  /** The newest version before the write, unless it is damaged. */
  stored: Content | undefined;
  /** The newest version after it. */
  content: Content;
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
