import { expect, test } from "vitest";
import { judgeFigures } from "./judge-figures.ts";

const canary = { steps: [10], stepMs: 60_000, maxErrorPercent: 5, maxLatencyRatio: 2, minRequests: 20 };
const had = (requests, errors = 0, latencyMs = 100) => ({ requests, errors, latencyMs });

test.for([
  ["equal figures", had(900), had(100), "isHealthy", "isHealthy"],
  ["errors at the limit", had(900, 90), had(100, 15), "isHealthy", "isHealthy"],
  ["errors over it", had(900, 90), had(100, 16), "fault", "fault"],
  ["just enough requests", had(900), had(20), "isHealthy", "isHealthy"],
  ["too few, though all fail", had(900), had(19, 19), "fewRequests", "fewRequests"],
  ["no requests", had(900), undefined, "fewRequests", "fewRequests"],
  ["errors while the old version's figures are missing", undefined, had(100, 10), "fewRequests", "fault"],
  ["errors beside one failed request of the old version's", had(1, 1), had(100, 10), "fewRequests", "fault"],
  ["no errors, and no old figures to hold latency against", undefined, had(100, 0, 9000), "fewRequests", "isHealthy"],
  ["latency at the limit", had(900), had(100, 0, 200), "isHealthy", "isHealthy"],
  ["latency over it", had(900), had(100, 0, 201), "isHealthy", "fault"],
  ["ten times a latency of 3 ms", had(900, 0, 3), had(100, 0, 30), "isHealthy", "isHealthy"],
  ["no figure for latency", had(900), { requests: 100, errors: 0 }, "noLatency", "noLatency"],
])("%s, during the step and at its end", ([, old, own, ...expected]) => {
  const findings = [false, true].map((isOver) =>
    judgeFigures({ answers: [{ figures: { old, new: own } }] }, canary, 10, isOver),
  );
  expect(findings.map((finding) => finding.lacks ?? Object.keys(finding)[0])).toEqual(expected);
});
