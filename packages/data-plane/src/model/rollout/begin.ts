import { Code, ConnectError } from "@connectrpc/connect";
import { conditionOf, type KService } from "@flyte-apps/kube";
import { knownFates } from "../status/fates.ts";
import { versionRunBy } from "../status/revision-versions.ts";
import { generationOf, revisionNamed, type Workload } from "../status/workload.ts";
import { bytesLeftBeside } from "../stored/annotations.ts";
import { digestsOf } from "../stored/digests.ts";
import { isPlain, type Policy } from "../stored/rollout-policy.ts";
import { hasRolloutKey, type OldVersion, previewTag, type RolloutState, rolloutOf } from "../stored/rollout-state.ts";
import { isOfStop, sparedBy } from "../stored/stop-template.ts";
import { isStopped } from "../stored/stored-app.ts";

/** An abort must always find room among the annotations for its cause. */
const ROOM_BYTES = 8 * 1024;
const MAX_DNS_LABEL = 63;

/** The rollout that new pods begin with. Undefined where Knative can be left to move the traffic by itself. */
export function beginRollout(
  workload: Workload,
  policy: Policy,
  specSha: string,
  now: number,
): RolloutState | undefined {
  const { service } = workload;
  // Knative would give the traffic to an unfinished rollout's Revision until the new one is ready.
  const mustKeepOld = hasRolloutKey(service) && rolloutOf(service)?.phase !== "finishing";
  if (isStopped(service.metadata) || (isPlain(policy) && !mustKeepOld)) return undefined;
  const old = oldVersionOf(workload);
  const state = { policy, uid: service.metadata.uid ?? "", specSha, startedAt: now };
  if (policy.replace) {
    const toRestore = old?.version ? { ...old, revision: undefined } : undefined;
    return { phase: "clearing", ...state, old: toRestore, ending: old?.revision };
  }
  return old?.revision ? { phase: "starting", ...state, old } : undefined;
}

/** The version that serves, or that a replace under way would bring back. */
function oldVersionOf(workload: Workload): OldVersion | undefined {
  const { service } = workload;
  const state = rolloutOf(service);
  if (state?.ending && canServe(workload, state.ending)) return { version: 0, ...state.old, revision: state.ending };
  if (state && state.phase !== "finishing") return state.old;
  const [busiest] = service.status?.traffic?.toSorted((a, b) => (b.percent ?? 0) - (a.percent ?? 0)) ?? [];
  const revision = state?.revision ?? busiest?.revisionName;
  if (!revision || !canServe(workload, revision)) return undefined;
  const version = versionRunBy(service, revision);
  const noted = () => knownFates(workload).find((fate) => fate.revision === revision)?.digests;
  return { version, revision, digests: digestsOf(revisionNamed(workload, revision)) ?? noted() };
}

/** False for a Revision that is gone, or that the sweep is about to take. */
function canServe(workload: Workload, name: string): boolean {
  const revision = revisionNamed(workload, name);
  // The index may be behind the KService, and that is no reason to skip a canary.
  if (!revision) return conditionOf(workload.service, "RoutesReady")?.status !== "False";
  const isEnded = workload.revisions.some(
    (stop) => isOfStop(stop) && sparedBy(stop) !== name && generationOf(stop) >= generationOf(revision),
  );
  return !isEnded && !revision.metadata.deletionTimestamp;
}

/** Refuses a policy that this KService has no room for, in its annotations or its name. */
export function requireRoomFor(policy: Policy, { metadata: { name, uid = "", annotations } }: KService): void {
  const refusal = (message: string) => new ConnectError(message, Code.FailedPrecondition);
  if (bytesLeftBeside(annotations) < ROOM_BYTES)
    throw refusal(
      `the app is too large for a rollout, which needs ${ROOM_BYTES / 1024} of Kubernetes' 256 KiB of annotations`,
    );
  const maxName = MAX_DNS_LABEL - previewTag({ uid }).length - 1;
  if (policy.hold && name.length > maxName)
    throw refusal(`a preview's host needs a name of at most ${maxName} characters, and ${name} has ${name.length}`);
}
