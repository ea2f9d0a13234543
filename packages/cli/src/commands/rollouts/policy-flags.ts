import { create } from "@bufbuild/protobuf";
import { parseCanary, withCanaryLabels } from "@flyte-apps/client";
import { SetupError } from "@flyte-apps/shared";
import { type RolloutPolicy, RolloutPolicySchema } from "@flyte-apps/shared/api";

export interface PolicyFlags {
  hold?: boolean;
  canary?: string;
  step?: string;
  maxErrorPercent?: string;
  maxLatencyRatio?: string;
  minRequests?: string;
  replace?: boolean;
  atOnce?: boolean;
}

const CANARY_FLAGS = {
  steps: "--canary",
  stepTime: "--step",
  maxErrorPercent: "--max-error-percent",
  maxLatencyRatio: "--max-latency-ratio",
  minRequests: "--min-requests",
};

/** A refusal from the server, with a canary's setting called by its flag. */
export const withFlagNames = (message: string) => withCanaryLabels(message, CANARY_FLAGS);

/** Undefined if the flags choose none. */
export function policyFromFlags(flags: PolicyFlags): RolloutPolicy | undefined {
  const { hold, replace, atOnce, canary: steps, step: stepTime, maxErrorPercent, maxLatencyRatio, minRequests } = flags;
  const text = { steps, stepTime, maxErrorPercent, maxLatencyRatio, minRequests };
  const given = Object.entries(CANARY_FLAGS).find(([setting]) => text[setting as keyof typeof text] !== undefined);
  if (given && steps === undefined) throw new SetupError(`${given[1]} needs --canary`);
  const canary = given && parseCanary(text, CANARY_FLAGS);
  return hold || canary || replace || atOnce ? create(RolloutPolicySchema, { hold, canary, replace }) : undefined;
}
