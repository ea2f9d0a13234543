import { conditionOf } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { isPlain } from "../stored/rollout-policy.ts";
import { type NoteKind, type RolloutState, shareAt } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";
import type { Newest } from "./newest-revision.ts";
import type { Verdict } from "./pod-health.ts";
import { nameOfOld } from "./revision-versions.ts";
import { capitalized, countReplicas, sentences } from "./wording.ts";
import { isFinished, revisionNamed } from "./workload.ts";

const WAITS = "so this step waits. Promote or abort it to go on without them.";

export const NOTES: Record<NoteKind, string> = {
  noSource: "No Prometheus is set, so only the new version's pods are watched, and not its errors or latency.",
  noAnswer: `Prometheus gives no figures, ${WAITS}`,
  fewRequests: `The new version has had too few requests for figures, ${WAITS}`,
  noLatency: `Prometheus has no figures for latency, ${WAITS}`,
};

/** The verdict while a rollout lasts, and after its abort. `ofTemplate` is that on the KService's newest Revision. */
export function rolloutVerdict(newest: Newest, state: RolloutState, ofTemplate: Verdict): Verdict {
  const { service, pods } = newest;
  const { policy, since, step = 0, note } = state;
  const version = `version ${versionOf(service)}`;
  const old = nameOfOld(service, state.old?.version ?? 0);
  const time = new Date(state.abortedAt ?? since ?? state.startedAt).toISOString();
  const deploying = (...parts: (string | undefined)[]): Verdict => {
    return { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, message: sentences(...parts), time };
  };
  const aborted = (outcome: string): Verdict => {
    const message = sentences(`${capitalized(version)} was taken back.`, state.cause, outcome);
    return { phase: Phase.FAILED, substate: state.substate ?? Substate.SUBSTATE_UNSPECIFIED, message, time };
  };
  const takingBack = `Taking ${version} back.`;
  const hasFailed = ofTemplate.phase === Phase.FAILED;
  // Knative changes no route that names a Revision which is not ready. That may pass, so the rollout waits.
  const isOldDown = conditionOf(revisionNamed(newest, state.old?.revision), "Ready")?.status === "False";
  const stuck = (wayOut: string) => (isOldDown ? `That waits for ${old}, which is not ready. ${wayOut}` : undefined);
  const cannotSplit = stuck("Promote the new one to go on without it.");

  switch (state.phase) {
    case "clearing": {
      const left = pods.filter((pod) => !isFinished(pod)).length;
      return deploying(
        `Ending the old pods before ${version} starts${left > 0 ? `: ${countReplicas(left)} to go` : ""}.`,
      );
    }
    case "starting":
      // The reconciler is about to abort it, and FAILED waits until the old version has its traffic again.
      return hasFailed && !isPlain(policy) ? deploying(takingBack, ofTemplate.message) : ofTemplate;
    case "preview":
      if (!since) return deploying(`Setting up the preview of ${version}.`, cannotSplit);
      return deploying(`${capitalized(version)} is held with no traffic, until it is promoted or aborted.`);
    case "canary": {
      const progress = `${shareAt(state)}% of the traffic, in step ${step + 1} of ${policy.canary?.steps.length}.`;
      if (!since) return deploying(capitalized(version), "is getting", progress, cannotSplit);
      return deploying(capitalized(version), "has", progress, note && NOTES[note.kind]);
    }
    case "finishing":
      return hasFailed || ofTemplate.phase === Phase.ACTIVE
        ? ofTemplate
        : deploying(`Moving all traffic to ${version}.`);
    case "aborting":
      return deploying(takingBack, state.cause, stuck("Roll back or deploy to start new pods."));
    case "restoring":
      if (hasFailed) return aborted(`${capitalized(old)} does not come back. ${ofTemplate.message}`);
      return deploying(takingBack, state.cause, `Starting ${old} again.`);
    case "aborted":
      return aborted(state.old ? `${capitalized(old)} has all the traffic.` : "No version serves.");
  }
}
