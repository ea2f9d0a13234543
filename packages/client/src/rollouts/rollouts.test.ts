import { create, toJson } from "@bufbuild/protobuf";
import { CanarySchema, RolloutSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { parseCanary } from "./policy.ts";
import { describeSplit } from "./rollout-words.ts";

const LABELS = { steps: "A", stepTime: "B", maxErrorPercent: "C", maxLatencyRatio: "D", minRequests: "E" };

test.each([
  [{ steps: "10,50" }, { steps: [10, 50] }],
  [
    { steps: " 5%, 25% , 100", stepTime: "1m30s" },
    { steps: [5, 25], stepTime: "90s" },
  ],
  [
    { maxErrorPercent: "0", maxLatencyRatio: "1.5" },
    { maxErrorPercent: 0, maxLatencyRatio: 1.5 },
  ],
])("reads the canary %j", (text, canary) => {
  expect(toJson(CanarySchema, parseCanary(text, LABELS))).toEqual(canary);
});

test.each([
  ...["", "10,,50", "0.5", "-10", "10 50", "4294967306"].map((steps) => ({ steps })),
  ...["2", "25h"].map((stepTime) => ({ stepTime })),
  ...["", "NaN", "-1", "0x10"].map((maxErrorPercent) => ({ maxErrorPercent })),
  { minRequests: "1.5" },
])("refuses %j, and names the setting", (text) => {
  const [[setting, typed]] = Object.entries(text);
  expect(() => parseCanary(text, LABELS)).toThrow(new RegExp(`^${LABELS[setting]} must be .*\\(got "${typed}"\\)$`));
});

test.each([
  [undefined, ""],
  [{ requests: 0 }, ", 0 requests"],
  [{ requests: 1234.4, errorPercent: 0.0412, latencyMs: 151.6 }, ", 1,234 requests, 0.041% failed, 152 ms"],
])("the figures %j show only what is known", (figures, shown) => {
  const newVersion = { revision: 2n, trafficPercent: 10, readyReplicas: 1, figures };
  expect(describeSplit(create(RolloutSchema, { newVersion }))).toEqual([
    `Version 2 (new): 10% of traffic, 1 ready${shown}`,
  ]);
});
