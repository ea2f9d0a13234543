import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { kservice } from "../fixtures/harness.ts";
import { CREATOR, knativeAdmission } from "./knative-admission.ts";

const stock = knativeAdmission({ allowZeroInitialScale: false });
const withPod = (pod) => kservice("a", {}, {}, pod);
const withAnnotations = (annotations) => kservice("a", {}, annotations);

test.for([
  ["must not set the field(s): spec.template.spec.affinity", withPod({ affinity: { nodeAffinity: {} } })],
  [
    "must not set the field(s): spec.template.spec.volumes[0].hostPath",
    withPod({ volumes: [{ name: "v", hostPath: {} }] }),
  ],
  [
    "spec.template.spec.containers[0].env[0].valueFrom.fieldRef",
    kservice("a", { env: [{ name: "A", valueFrom: { fieldRef: {} } }] }),
  ],
  ["expected 0 <= 601 <= 600: spec.template.spec.timeoutSeconds", withPod({ timeoutSeconds: 601 })],
  ["initial-scale=0 not allowed by cluster", withAnnotations({ [KNATIVE.initialScale]: "0" })],
  ["expected 6s <= 5s <= 1h0m0s", withAnnotations({ [KNATIVE.window]: "5s" })],
  ["max-scale=1 is less than min-scale=3", withAnnotations({ [KNATIVE.minScale]: "3", [KNATIVE.maxScale]: "1" })],
  ['"PORT" is a reserved environment variable', kservice("a", { env: [{ name: "PORT" }] })],
  ["8012 is a reserved port", kservice("a", { ports: [{ containerPort: 8012 }] })],
  ["not a DNS 1035 label", kservice("1a")],
  ["missing field(s): spec.template.spec.containers", withPod({ containers: [] })],
  ["wrong type in spec.template.spec.containers[0].command", kservice("a", { command: "run" })],
  ['strict decoding error: unknown field "spec.template.spec.containers[0].bogus"', kservice("a", { bogus: 1 })],
])("refuses with %s", ([message, service]) => {
  expect(() => stock(service)).toThrow(
    expect.objectContaining({ status: 400, message: expect.stringContaining(message) }),
  );
});

test("takes values at the limits, empty gated fields, and initial-scale 0 where that is allowed", () => {
  const service = kservice(
    "a",
    {},
    { [KNATIVE.initialScale]: "0", [KNATIVE.window]: "6s" },
    { timeoutSeconds: 600, tolerations: [] },
  );
  expect(knativeAdmission()(service).spec).toEqual(service.spec);
});

test("names the creator, which then cannot change", () => {
  const created = stock(kservice("a"));
  expect(created.metadata.annotations).toHaveProperty([CREATOR]);
  expect(stock(created, created)).toEqual(created);
  expect(() => stock(kservice("a"), created)).toThrow(`annotation value is immutable: metadata.annotations.${CREATOR}`);
});
