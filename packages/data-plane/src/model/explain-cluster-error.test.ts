import { readFileSync } from "node:fs";
import { Code } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { appWith } from "../fixtures/apps.ts";
import { explainClusterError } from "./explain-cluster-error.ts";

const recorded = readFileSync(new URL("../fixtures/knative-refusals.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const podSpec = appWith({ pod: {} }).spec;

test.each([
  [
    "timeoutSeconds 601",
    Code.FailedPrecondition,
    /max-revision-timeout-seconds.*601 <= 600: spec.timeouts.request_timeout/,
  ],
  ["initial-scale 0", Code.FailedPrecondition, /allow-zero-initial-scale/],
  [
    "env from a field reference",
    Code.FailedPrecondition,
    /kubernetes.podspec-fieldref .*spec.pod.pod_spec.containers\[0\].env/,
  ],
  ["nodeSelector", Code.FailedPrecondition, /set kubernetes.podspec-nodeselector to enabled/],
  ["tolerations", Code.FailedPrecondition, /set kubernetes.podspec-tolerations to enabled/],
  ["affinity", Code.FailedPrecondition, /set kubernetes.podspec-affinity to enabled/],
  ["initContainers", Code.FailedPrecondition, /set kubernetes.podspec-init-containers to enabled/],
  ["hostPath volume", Code.FailedPrecondition, /set kubernetes.podspec-volumes-hostpath to enabled/],
  ["writable claim", Code.FailedPrecondition, /persistent-volume-claim and \S+persistent-volume-write to enabled/],
  ["sidecar probe", Code.FailedPrecondition, /set multi-container-probing to enabled in Knative's config-features/],
  ["restricted namespace", Code.FailedPrecondition, /pods: violates PodSecurity.*internalApps.securityContext/],
  ["window 2h", Code.InvalidArgument, /7200s <= 1h0m0s: spec.pod.metadata.annotations/],
  ["annotations over 256 KiB", Code.InvalidArgument, /262144 bytes/],
])("Knative's refusal of %s", (name, code, explanation) => {
  const { status, message } = recorded.find((refusal) => refusal.name === name);
  expect(explainClusterError(new ClusterError(status, message), podSpec)).toMatchObject({
    code,
    rawMessage: expect.stringMatching(explanation),
  });
});

test("a container's affinity and tolerations are traced to its accelerator, with both flags", () => {
  const error = new ClusterError(
    400,
    "must not set the field(s): spec.template.spec.affinity, spec.template.spec.tolerations",
  );
  expect(explainClusterError(error, appWith().spec).message).toMatch(
    /podspec-affinity and kubernetes.podspec-tolerations.*gpu_accelerator/,
  );
});

test("the flags that init containers need are named before Knative has looked inside them", () => {
  const { status, message } = recorded.find(({ name }) => name === "initContainers");
  const env = [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }];
  const { spec } = appWith({ pod: { podSpec: { initContainers: [{ env }] } } });
  expect(explainClusterError(new ClusterError(status, message), spec).message).toContain(
    "podspec-init-containers and kubernetes.podspec-fieldref to enabled",
  );
});

test("a container's security context is traced to the operator's setting", () => {
  const error = new ClusterError(400, "must not set the field(s): spec.template.spec.securityContext");
  expect(explainClusterError(error, appWith().spec).message).toMatch(/podspec-securitycontext.*internalApps.podSec/);
});

test.each([
  [0, "connect ECONNREFUSED", Code.Unavailable, "cannot be reached"],
  [429, "too many requests", Code.Unavailable, "429"],
  [500, "failed calling webhook", Code.Unavailable, "webhook"],
  [401, "Unauthorized", Code.FailedPrecondition, "credentials"],
  [403, 'User "x" cannot create resource "services"', Code.FailedPrecondition, "RBAC"],
  [403, "exceeded quota", Code.FailedPrecondition, "quota"],
  [404, "404 page not found", Code.FailedPrecondition, "not installed"],
  [404, 'namespaces "flyte" not found', Code.FailedPrecondition, "internalApps.namespace"],
])("status %i, %s", (status, message, code, explanation) => {
  expect(explainClusterError(new ClusterError(status, message))).toMatchObject({
    code,
    rawMessage: expect.stringContaining(explanation),
  });
});
