import type { KService } from "@flyte-apps/kube";
import { fateNotes } from "../stored/fate-notes.ts";
import { runsNewest } from "../stored/rollout-layout.ts";
import { abortOf, servingOf, stateOf } from "../stored/rollout-state.ts";
import { isStopped, versionOf } from "../stored/stored-app.ts";
import { isObserved } from "./workload.ts";

/** The Revision that runs the newest version, or ran it until an abort. Undefined until Knative has named it. */
export function currentRevision(service: KService): string | undefined {
  const state = stateOf(service);
  if ("revision" in state) return state.revision;
  const isNamed = runsNewest(state, service) && !isStopped(service.metadata) && isObserved(service);
  return isNamed ? service.status?.latestCreatedRevisionName : abortOf(state)?.revision;
}

/** The newest version that a Revision runs, or 0 if no note says. */
export function versionRunBy(service: KService, revision: string): number {
  const serving = servingOf(stateOf(service));
  if (revision === serving?.revision) return serving.version;
  if (revision === currentRevision(service)) return versionOf(service);
  return fateNotes(service.metadata).find((note) => note.revision === revision)?.version ?? 0;
}

/** What a sentence calls the version that is, or was, there before the current pods. */
export function nameOfOld(service: KService, version: number): string {
  if (version === 0) return "an earlier version";
  return version === versionOf(service) ? `the earlier run of version ${version}` : `version ${version}`;
}
