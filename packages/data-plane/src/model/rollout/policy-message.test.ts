import { fromJson } from "@bufbuild/protobuf";
import { RolloutPolicySchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { policySchema } from "../stored/rollout-policy.ts";
import { checkedPolicy, policyMessage } from "./policy-message.ts";

const checked = (json) => checkedPolicy(fromJson(RolloutPolicySchema, json), "rollout");
const canary = (fields) => ({ canary: { steps: [10], ...fields } });

test("a policy gets its defaults, and is the same after it was stored and sent back", () => {
  const policy = checked({ hold: true, ...canary({ maxErrorPercent: 0 }) });
  expect(policy.canary).toEqual({
    steps: [10],
    stepMs: 120_000,
    maxErrorPercent: 0,
    maxLatencyRatio: 2,
    minRequests: 20,
  });
  const stored = policySchema.parse(JSON.parse(JSON.stringify(policy)));
  expect(checkedPolicy(policyMessage(stored), "rollout")).toEqual(policy);
});

test.for([
  [{ replace: true, hold: true }, "replace"],
  [{ replace: true, ...canary({}) }, "replace"],
  ...[[], [0], [100], [50, 10], [10, 10], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]].map((steps) => [
    canary({ steps }),
    "canary.steps",
  ]),
  ...["0s", "-5s", "86401s"].map((stepTime) => [canary({ stepTime }), "canary.step_time"]),
  ...[-1, 101, "NaN"].map((maxErrorPercent) => [canary({ maxErrorPercent }), "canary.max_error_percent"]),
  ...[0.5, "Infinity"].map((maxLatencyRatio) => [canary({ maxLatencyRatio }), "canary.max_latency_ratio"]),
  [canary({ minRequests: 0 }), "canary.min_requests"],
])("%j is refused for its %s", ([json, field]) => {
  expect(() => checked(json)).toThrow(`[invalid_argument] rollout.${field}`);
});
