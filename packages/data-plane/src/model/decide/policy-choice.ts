import { Code, ConnectError } from "@connectrpc/connect";
import { NOTES } from "../status/rollout-verdict.ts";
import { audienceOf } from "../stored/audience.ts";
import { currentExposure, exposureFor, narrower } from "../stored/exposure.ts";
import { fateNotes } from "../stored/fate-notes.ts";
import { isPlain, keptPolicy, type Policy } from "../stored/rollout-policy.ts";
import type { RolloutState } from "../stored/rollout-state.ts";
import { isStopped, versionOf } from "../stored/stored-app.ts";
import type { Change } from "./change.ts";
import type { Decision, WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";

/** The policy that a write's new pods follow. `state` is the rollout that the write ends. */
export function policyFor({ current, intent, version }: Change, state: RolloutState | undefined): Policy {
  if (intent.rollout) return intent.rollout;
  if (isStopped(current.metadata)) return {};
  // The version that an abort has brought back has its room already.
  if (state?.phase === "aborted" && intent.rollback && intent.rollback.version === state.old?.version) return {};
  // A rollback is in a hurry, but its pods may need the old ones' room.
  if (intent.rollback) return { replace: state?.policy.replace ?? keptPolicy(current)?.replace };
  // Restarting a version that is on trial does not end the trial.
  const isOnTrial = state && !version && !isPlain(state.policy);
  return isOnTrial ? state.policy : (keptPolicy(current) ?? {});
}

/** For new pods with no old ones beside them. A caller who asks for a hold counts on their getting no traffic. */
export function warningsWithNoOld({ rollout }: Intent, policy: Policy | undefined): string[] {
  if (rollout?.hold)
    throw new ConnectError(
      "no version serves, so the new one cannot be held beside it; deploy it without hold",
      Code.FailedPrecondition,
    );
  return policy?.hold || policy?.canary
    ? ["No version serves, so the new one gets all the traffic once it is ready."]
    : [];
}

export function withNothingToRollOut(decision: Decision, { rollout }: Intent): Decision {
  if (!rollout || isPlain(rollout)) return decision;
  return { ...decision, warnings: ["This change starts no pods, so it has no rollout and applies at once."] };
}

export function rolloutWarnings(
  { current, intent, spec, version }: Change,
  policy: Policy,
  rollout: RolloutState | undefined,
  { settings, hasFigures }: WriteContext,
): string[] {
  if (!rollout) {
    const noted = !version && fateNotes(current.metadata).find(({ version }) => version === versionOf(current));
    const hasFailed = isStopped(current.metadata) && noted && noted.outcome === "failed";
    return [
      ...warningsWithNoOld(intent, policy),
      ...(hasFailed ? [`Version ${noted.version} has failed before. ${noted.cause}`] : []),
    ];
  }
  const exposure = currentExposure(current);
  const narrows = narrower(exposureFor(audienceOf(spec), settings), exposure) !== exposure;
  return [
    policy.canary && !hasFigures && NOTES.noSource,
    !rollout.old && "No earlier version is known to serve, so none comes back if the new one fails.",
    narrows &&
      !isPlain(policy) &&
      "The new version admits fewer callers. That holds for the old one too, at once and after an abort.",
  ].filter((warning) => typeof warning === "string");
}
