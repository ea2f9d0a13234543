import { cutAt } from "../stored/annotations.ts";
import { digestsOf, pinnedDigests } from "../stored/digests.ts";
import { type Fate, fateNotes } from "../stored/fate-notes.ts";
import type { KeyPatch } from "../stored/key-patch.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { isAborted, rolloutOf } from "../stored/rollout-state.ts";
import { isStopped, versionOf } from "../stored/stored-app.ts";
import { failureOf } from "./failure.ts";
import { newestOf } from "./newest-revision.ts";
import { currentRevision, versionRunBy } from "./revision-versions.ts";
import { isObserved, revisionNamed, shareOf, type Workload } from "./workload.ts";

/** A note must last until a version's record has taken it, and a version may turn ready after the next was written. */
const NOTES_KEPT = 3;
const MAX_CAUSE = 300;

/** How the current version's present pods fare. A stopped app has none. */
export function liveFate(workload: Workload): Fate | undefined {
  const { service } = workload;
  if (isStopped(service.metadata)) return undefined;
  const state = rolloutOf(service);
  const revision = currentRevision(service);
  const digests = digestsOf(revisionNamed(workload, revision)) ?? pinnedDigests(service);
  const fate = { version: versionOf(service), revision, digests };
  if (isAborted(state)) return { ...fate, outcome: "failed", cause: state?.cause };
  const failure = state?.phase !== "clearing" && isObserved(service) && failureOf(newestOf(workload));
  if (failure) return { ...fate, outcome: "failed", cause: failure.message };
  return { ...fate, outcome: revision && shareOf(service, revision) === 100 ? "served" : "none" };
}

/** The KService's notes with what the cluster shows now, newest first. */
export function knownFates(workload: Workload, live = liveFate(workload)): Fate[] {
  const { service } = workload;
  const notes = fateNotes(service.metadata).map((note): Fate => {
    const { version, revision } = note;
    const tookOver = revision && shareOf(service, revision) === 100 && versionRunBy(service, revision) === version;
    if (note.outcome !== "none" || !tookOver) return note;
    return { ...note, outcome: "served", digests: digestsOf(revisionNamed(workload, revision)) ?? note.digests };
  });
  if (!live) return notes;
  const noted = notes.find(({ version }) => version === live.version);
  return [noted ? merged(noted, live) : live, ...notes.filter((note) => note !== noted)];
}

/** A restart or start that fails does not undo that the version served, and a rollback wants that run's digests. */
function merged(noted: Fate, live: Fate): Fate {
  if (live.outcome === "served") return live;
  if (noted.revision === live.revision) return { ...live, digests: live.digests ?? noted.digests };
  return noted.outcome === "served" || (live.outcome === "none" && noted.outcome === "failed") ? noted : live;
}

/** The annotation that keeps the newest of these fates, and those of the Revisions that have traffic. */
export function fateKeys({ service }: Workload, fates: Fate[]): KeyPatch {
  const routed = new Set(service.status?.traffic?.map(({ revisionName }) => revisionName));
  // Of the versions that share a Revision, the newest stands for it.
  const kept = fates.filter(({ revision }, at) => routed.delete(revision) || at < NOTES_KEPT);
  const notes = kept.map((fate) => ({ ...fate, cause: fate.cause && cutAt(fate.cause, MAX_CAUSE) }));
  return { [FLYTE_APPS_KEYS.fates]: notes.length > 0 ? JSON.stringify(notes) : null };
}
