import { create } from "@bufbuild/protobuf";
import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import { invalid } from "@flyte-apps/shared";
import { type Canary as CanaryMessage, type RolloutPolicy, RolloutPolicySchema } from "@flyte-apps/shared/api";
import type { Canary, Policy } from "../stored/rollout-policy.ts";

const MAX_STEPS = 10;
const DAY_MS = 86_400_000;

/** A caller's policy with the defaults filled in. `field` names it in a refusal. */
export function checkedPolicy(message: RolloutPolicy | undefined, field: string): Policy | undefined {
  if (!message) return undefined;
  const { hold, canary, replace } = message;
  if (replace && (hold || canary))
    throw invalid(`${field}.replace`, "cannot be combined with hold or canary, which need the old pods");
  return {
    hold: hold || undefined,
    canary: canary && checkedCanary(canary, `${field}.canary`),
    replace: replace || undefined,
  };
}

function checkedCanary(canary: CanaryMessage, field: string): Canary {
  const { steps, stepTime, maxErrorPercent = 5, maxLatencyRatio = 2, minRequests = 20 } = canary;
  const stepMs = stepTime ? durationMs(stepTime) : 120_000;
  const rises = steps.every((step, at) => step > (steps[at - 1] ?? 0) && step < 100);
  if (!rises || steps.length === 0 || steps.length > MAX_STEPS) {
    const rule = `must be 1 to ${MAX_STEPS} rising percentages from 1 to 99, since 100 follows by itself`;
    throw invalid(`${field}.steps`, rule, steps.slice(0, MAX_STEPS + 1).join());
  }
  const require = (holds: boolean, name: string, rule: string) => {
    if (!holds) throw invalid(`${field}.${name}`, `must be ${rule}`);
  };
  require(stepMs >= 1000 && stepMs <= DAY_MS, "step_time", "from 1s to 24h");
  require(maxErrorPercent >= 0 && maxErrorPercent <= 100, "max_error_percent", "from 0 to 100");
  require(maxLatencyRatio >= 1 && maxLatencyRatio <= 1000, "max_latency_ratio", "from 1 to 1000");
  require(minRequests >= 1, "min_requests", "at least 1");
  return { steps, stepMs, maxErrorPercent, maxLatencyRatio, minRequests };
}

export function policyMessage(policy: Policy | undefined): RolloutPolicy | undefined {
  if (!policy) return undefined;
  const { canary } = policy;
  return create(RolloutPolicySchema, {
    ...policy,
    canary: canary && { ...canary, stepTime: durationFromMs(canary.stepMs) },
  });
}
