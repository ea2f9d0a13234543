import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";

const canarySchema = z.object({
  steps: z.array(z.int().min(1).max(99)).min(1),
  stepMs: z.number().positive(),
  maxErrorPercent: z.number(),
  maxLatencyRatio: z.number(),
  minRequests: z.number(),
});

/** Strict, so that a policy which asks for more than this release knows is not followed in part. */
export const policySchema = z.strictObject({
  hold: z.literal(true).optional(),
  canary: canarySchema.optional(),
  replace: z.literal(true).optional(),
});

export type Canary = z.infer<typeof canarySchema>;
export type Policy = z.infer<typeof policySchema>;

/** Whether new pods simply take over once they are ready. */
export function isPlain({ hold, canary, replace }: Policy): boolean {
  return !hold && !canary && !replace;
}

/** Whether a person or the figures must pass new pods before they get all the traffic. */
export function hasTrial(policy: Policy | undefined): boolean {
  return Boolean(policy?.hold || policy?.canary);
}

export function isSamePolicy(a: Policy, b: Policy | undefined): boolean {
  return b !== undefined && a.hold === b.hold && a.replace === b.replace && isDeepStrictEqual(a.canary, b.canary);
}

/** Throws for a damaged one, as a deploy must not skip the care that it asked for. */
export function keptPolicy({ metadata }: KService): Policy | undefined {
  const key = FLYTE_APPS_KEYS.rolloutPolicy;
  const policy = readJson(metadata, key, policySchema);
  if (policy || metadata.annotations?.[key] === undefined) return policy;
  throw new ConnectError(`the app's rollout policy (${key}) is damaged; set it again`, Code.FailedPrecondition);
}
