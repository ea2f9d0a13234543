import { readFileSync } from "node:fs";
import { join } from "node:path";
import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { kservice } from "../fixtures/harness.ts";
import { MemoryCluster } from "../store/memory-cluster.ts";
import { CREATOR, knativeAdmission } from "./knative-admission.ts";

const stock = knativeAdmission({ allowZeroInitialScale: false });
const withPod = (pod) => kservice("a", {}, {}, pod);
const withAnnotations = (annotations) => kservice("a", {}, annotations);

/** Dry-run creates on Kubernetes 1.34 with stock Knative, each with the API server's answer. */
const RECORDED = readFileSync(join(import.meta.dirname, "recorded-admission.jsonl"), "utf8")
  .replace("<270000 characters>", "x".repeat(270_000))
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.for(RECORDED)("answers as real Knative did: $name", async ({ metadata, annotations, spec, status, message }) => {
  const cluster = new MemoryCluster({ namespace: "flyte", admit: stock });
  const service = { metadata, spec: { template: { metadata: { annotations }, spec } } };
  const answer = await cluster.create("services", service, { dryRun: true }).then(
    () => ({ status: 201 }),
    (error) => ({ status: error.status, message: error.message }),
  );
  expect(answer).toEqual({ status, message });
});

const mounting = (volume) =>
  kservice("a", { volumeMounts: [{ name: "v", mountPath: "/v" }] }, {}, { volumes: [volume] });
const withSidecar = (sidecar) =>
  withPod({
    containers: [
      { image: "i", ports: [{ containerPort: 7000 }] },
      { image: "i", ...sidecar },
    ],
  });

test.for([
  [
    [
      "Persistent volume claim support is disabled, but found persistent volume claim c: ",
      "Persistent volume write support is disabled, but found persistent volume claim c that is not read-only: ",
      "must not set the field(s): spec.template.spec.volumes[0].persistentVolumeClaim",
    ].join("\n"),
    mounting({ name: "v", persistentVolumeClaim: { claimName: "c" } }),
  ],
  [
    'volume with name "w" not mounted: spec.template.spec.volumes[0].name\nvolumeMount has no matching volume: spec.template.spec.containers[0].volumeMounts[0].name',
    mounting({ name: "w", emptyDir: {} }),
  ],
  [
    "must not set the field(s): spec.template.spec.containers[1].readinessProbe",
    withSidecar({ readinessProbe: { tcpSocket: { port: 1 } } }),
  ],
  [
    "containers[0].securityContext.capabilities.add",
    kservice("a", { securityContext: { capabilities: { add: ["NET_ADMIN"] } } }),
  ],
  [
    "must not set the field(s): spec.template.spec.hostIPC, spec.template.spec.hostPID",
    withPod({ hostPID: true, hostIPC: true }),
  ],
  ["expected 0 <= 1001 <= 1000: spec.template.spec.containerConcurrency", withPod({ containerConcurrency: 1001 })],
  [
    "max-scale=1 is less than min-scale=3",
    withAnnotations({ "autoscaling.knative.dev/minScale": "3", [KNATIVE.maxScale]: "1" }),
  ],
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

test("a sidecar may set PORT", () => {
  expect(() => stock(withSidecar({ env: [{ name: "PORT", value: "1" }] }))).not.toThrow();
});

test("an update may keep the faults that are stored, but not add one", () => {
  const faults = { volumeMounts: [{ name: "v", mountPath: "/v" }], resources: { limits: { memory: "1GB" } } };
  const stored = kservice("a", faults);
  expect(() => stock(kservice("a", { ...faults, args: ["new"] }), stored)).not.toThrow();
  expect(() => stock(kservice("a", { ...faults, image: "" }), stored)).toThrow("missing field(s)");
});

test("names the creator, which then cannot change", () => {
  const created = stock(kservice("a"));
  expect(created.metadata.annotations).toHaveProperty([CREATOR]);
  expect(stock(created, created)).toEqual(created);
  expect(() => stock(kservice("a"), created)).toThrow(`annotation value is immutable: metadata.annotations.${CREATOR}`);
});
