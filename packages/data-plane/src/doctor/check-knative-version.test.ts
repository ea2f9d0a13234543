import { expect, test } from "vitest";
import { judgeVersion } from "./check-knative-version.ts";

const OK = { level: "ok" };
const NO_SCALING = { level: "warn", message: expect.stringContaining("cannot scale a canary up") };
const NO_METRICS = { level: "warn", message: expect.stringContaining("too old for the default Prometheus queries") };

test.for([
  ["1.9.4", true, [NO_SCALING, NO_METRICS]],
  ["1.19.0", true, [NO_SCALING, NO_METRICS]],
  ["1.19.0", false, [NO_SCALING]],
  ["1.19.1", true, [NO_SCALING]],
  ["v1.20.3-vendor.1", true, [NO_SCALING]],
  ["1.21.0", true, [OK]],
  ["1.100.0", true, [OK]],
  ["devel", true, [{ level: "skip" }]],
  ["", true, [{ level: "skip" }]],
])("Knative %j, with a Prometheus: %s", ([label, hasPrometheus, findings]) => {
  expect(judgeVersion(label, hasPrometheus)).toMatchObject(findings);
});
