import type { KService } from "@flyte-apps/kube";
import { fateNotes } from "../stored/fate-notes.ts";
import { rolloutOf, runsCurrentVersion } from "../stored/rollout-state.ts";
import { isStopped, versionOf } from "../stored/stored-app.ts";
import { isObserved } from "./workload.ts";

/** The Revision that runs the current version, or ran it until an abort. Undefined until Knative has named it. */
export function currentRevision(service: KService): string | undefined {
  const state = rolloutOf(service);
  const isNamed = runsCurrentVersion(state) && !isStopped(service.metadata) && isObserved(service);
  return isNamed ? service.status?.latestCreatedRevisionName : state?.revision;
}

/** The newest version that a Revision runs, or 0 if no note says. */
export function versionRunBy(service: KService, revision: string): number {
  if (revision === currentRevision(service)) return versionOf(service);
  const { old } = rolloutOf(service) ?? {};
  if (revision === old?.revision) return old.version;
  return fateNotes(service.metadata).find((note) => note.revision === revision)?.version ?? 0;
}

/** What a sentence calls the version that is, or was, there before the current pods. */
export function nameOfOld(service: KService, version: number): string {
  if (version === 0) return "an earlier version";
  return version === versionOf(service) ? `the earlier run of version ${version}` : `version ${version}`;
}
