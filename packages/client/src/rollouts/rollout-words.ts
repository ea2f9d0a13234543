import { timestampMs } from "@bufbuild/protobuf/wkt";
import { formatDuration } from "@flyte-apps/shared";
import { Rollout_Phase as Phase, type Rollout, type RolloutSide } from "@flyte-apps/shared/api";

const PHASES: Partial<Record<Phase, string>> = {
  [Phase.CLEARING]: "Ending the old replicas",
  [Phase.STARTING]: "Starting the new version",
  [Phase.PREVIEW]: "Held for a preview",
  [Phase.SCALING]: "Scaling the new version up",
  [Phase.SETTLING]: "Seeing that the new version stays up",
  [Phase.FINISHING]: "Moving all traffic to the new version",
  [Phase.ABORTING]: "Aborting",
  [Phase.ABORTED]: "Aborted",
};

const PAST_ABORT: Phase[] = [Phase.FINISHING, Phase.ABORTING, Phase.ABORTED];

/** Whether the new version is in its canary, be that between two steps. */
export const isInCanary = ({ phase, step, policy }: Rollout) =>
  phase === Phase.CANARY || (phase === Phase.SCALING && step < (policy?.canary?.steps.length ?? 0));
export const canPromote = (rollout: Rollout) => rollout.phase === Phase.PREVIEW || isInCanary(rollout);
export const canAbort = ({ phase }: Rollout) => !PAST_ABORT.includes(phase);

/** Such as "Canary at 10%, step 1 of 2". */
export function describePhase({ phase, step, policy }: Rollout): string {
  const steps = policy?.canary?.steps ?? [];
  if (phase === Phase.CANARY) return `Canary at ${steps[step]}%, step ${step + 1} of ${steps.length}`;
  return PHASES[phase] ?? "Rolling out";
}

/** Such as "at least 1m30s more". Undefined where no step's time is running. */
export function timeLeftOf({ stepEndsAt }: Rollout): string | undefined {
  const ms = stepEndsAt ? timestampMs(stepEndsAt) - Date.now() : 0;
  return ms >= 500 ? `at least ${formatDuration(ms)} more` : undefined;
}

export interface NamedSide extends RolloutSide {
  age: "old" | "new";
  /** Such as "Version 3 (new)". After a restart, both sides have the same number. */
  name: string;
}

/** The old version, if one served, and the new. */
export function sidesOf({ oldVersion, newVersion }: Rollout): NamedSide[] {
  const named = (age: NamedSide["age"], side: RolloutSide | undefined) =>
    side ? [{ ...side, age, name: side.revision ? `Version ${side.revision} (${age})` : `The ${age} version` }] : [];
  return [...named("old", oldVersion), ...named("new", newVersion)];
}

const SHORT = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 2,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

export const formatPercent = (percent: number) => `${SHORT.format(percent)}%`;
export const formatLatency = (ms: number) => `${SHORT.format(ms)} ms`;

/** A figure that is not known is undefined, and never passes for a zero. */
export function figuresOf({ figures }: RolloutSide): Partial<Record<"requests" | "errors" | "latency", string>> {
  if (!figures) return {};
  const { requests, errorPercent, latencyMs } = figures;
  return {
    requests: SHORT.format(Math.round(requests)),
    errors: requests > 0 ? formatPercent(errorPercent) : undefined,
    latency: latencyMs === undefined ? undefined : formatLatency(latencyMs),
  };
}

/** A line for each version: its traffic, its replicas and what is known of its answers. */
export function describeSplit(rollout: Rollout): string[] {
  return sidesOf(rollout).map((side) => {
    const { requests, errors, latency } = figuresOf(side);
    const facts = [
      `${side.trafficPercent}% of traffic`,
      `${side.readyReplicas} ready`,
      requests && `${requests} ${requests === "1" ? "request" : "requests"}`,
      errors && `${errors} failed`,
      latency,
    ];
    return `${side.name}: ${facts.filter(Boolean).join(", ")}`;
  });
}
