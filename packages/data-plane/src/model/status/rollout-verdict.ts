import { conditionOf } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Rollout_Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { awaitsPublicRoute } from "../stored/exposure.ts";
import { floorOf, hasTemplate, shareAt, templateOf } from "../stored/rollout-layout.ts";
import { isPlain } from "../stored/rollout-policy.ts";
import { type Abort, abortOf, type RolloutState } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";
import { type Newest, shortfall } from "./newest-revision.ts";
import type { Verdict } from "./pod-health.ts";
import { nameOfOld } from "./revision-versions.ts";
import { capitalized, countReplicas, sentences } from "./wording.ts";
import { isFinished, revisionNamed } from "./workload.ts";

/** The verdict on the newest spec. `ofTemplate` is the one on the KService's latest Revision, whoever's that is. */
export function rolloutVerdict(newest: Newest, state: RolloutState, ofTemplate: Verdict): Verdict {
  if (state.phase === "none" || state.phase === "stopped") return ofTemplate;
  const { service, pods } = newest;
  const { policy, serving } = state;
  const version = `version ${versionOf(service)}`;
  const old = nameOfOld(service, serving.version);
  const abort = abortOf(state);
  const time = new Date(abort?.at ?? ("since" in state ? state.since : undefined) ?? state.startedAt).toISOString();
  const deploying = (...parts: (string | undefined)[]): Verdict => {
    return { phase: Phase.DEPLOYING, substate: Substate.INITIALIZING, message: sentences(...parts), time };
  };
  const failed = (outcome: string, why?: Abort): Verdict => {
    const subject = serving.version === versionOf(service) ? `The restart of ${version}` : capitalized(version);
    const message = sentences(why && `${subject} was taken back. ${why.cause}`, outcome);
    return { phase: Phase.FAILED, substate: why?.substate ?? Substate.SUBSTATE_UNSPECIFIED, message, time };
  };
  const takingBack = `Taking ${version} back.`;
  const isOwn = hasTemplate(service, templateOf(state));
  const hasFailed = isOwn && ofTemplate.phase === Phase.FAILED;
  // Knative changes no route that names a Revision which is not ready. That may pass, so the rollout waits.
  const isOldDown = conditionOf(revisionNamed(newest, serving.revision), "Ready")?.status === "False";
  const stuck = (wayOut: string) => (isOldDown ? `That waits for ${old}, which is not ready. ${wayOut}` : undefined);
  const cannotSplit = stuck("Promote the new one to go on without it.");

  switch (state.phase) {
    case "clearing": {
      if (abort) return deploying(takingBack, abort.cause);
      const left = pods.filter((pod) => !isFinished(pod)).length;
      return deploying(
        `Ending the old pods before ${version} starts${left > 0 ? `: ${countReplicas(left)} to go` : ""}.`,
      );
    }
    case "restoring":
      if (state.refusal) return failed(`${capitalized(old)} cannot be started again: ${state.refusal}.`, abort);
      if (hasFailed) return failed(`${capitalized(old)} does not come back. ${ofTemplate.message}`, abort);
      return abort
        ? deploying(`Starting ${old} again, as ${version} was taken back.`, abort.cause)
        : deploying(`Starting ${old} again, before ${version} is tried beside it.`);
    case "starting":
    case "replacing":
      if (!isOwn || ofTemplate.phase === Phase.ACTIVE) return deploying(`Starting ${version}.`);
      // The reconciler is about to abort it, and FAILED waits until the old version has its traffic again.
      return hasFailed && (!isPlain(policy) || state.phase === "replacing") && serving.version > 0
        ? deploying(takingBack, ofTemplate.message)
        : ofTemplate;
    case "settling":
      return deploying(`${capitalized(version)} has all the traffic. If it does not stay up, ${old} is started again.`);
    case "held":
      if (!state.since) return deploying(`Setting up the preview of ${version}.`, cannotSplit);
      return deploying(`${capitalized(version)} is held with no traffic, until it is promoted or aborted.`);
    case "growing": {
      const goal = `Scaling ${version} up for ${shareAt(state)}% of the traffic.`;
      const lacksPods = newest.ready < (floorOf(state)?.replicas ?? 1);
      const why = lacksPods ? shortfall(newest) : undefined;
      return deploying(goal, why, why && "To go on without more replicas, deploy it again at once.", cannotSplit);
    }
    case "canary": {
      const progress = `${shareAt(state)}% of the traffic, in step ${state.step + 1} of ${policy.canary?.steps.length}.`;
      if (!state.since) return deploying(capitalized(version), "is getting", progress, cannotSplit);
      return deploying(capitalized(version), "has", progress, state.lack?.text);
    }
    case "finishing":
      return hasFailed || (ofTemplate.phase === Phase.ACTIVE && !state.keepsTags)
        ? ofTemplate
        : deploying(`Moving all traffic to ${version}.`);
    case "aborting":
      return deploying(takingBack, state.abort.cause, stuck("Restart the app to start new pods."));
    case "aborted":
      if (awaitsPublicRoute(service)) return deploying(`Opening the URL of ${old}.`);
      return failed(`${capitalized(old)} has all the traffic.`, abort);
  }
}

/** The phase that the API shows. Undefined where there is nothing for a person to follow or steer. */
export function publicPhaseOf(state: RolloutState): Rollout_Phase | undefined {
  if (state.phase === "none" || state.phase === "stopped") return undefined;
  if (abortOf(state)) return state.phase === "aborted" ? Rollout_Phase.ABORTED : Rollout_Phase.ABORTING;
  if (isPlain(state.policy)) return undefined;
  if (state.phase === "held" && state.since) return Rollout_Phase.PREVIEW;
  const named: Partial<Record<RolloutState["phase"], Rollout_Phase>> = {
    clearing: Rollout_Phase.CLEARING,
    settling: Rollout_Phase.SETTLING,
    growing: Rollout_Phase.SCALING,
    canary: Rollout_Phase.CANARY,
    finishing: Rollout_Phase.FINISHING,
  };
  return named[state.phase] ?? Rollout_Phase.STARTING;
}
