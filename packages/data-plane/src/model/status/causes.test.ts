import { Status_DeploymentStatusSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { ID } from "../../fixtures/apps.ts";
import { trimEvent, trimPod, trimRevision, trimService } from "../../index/trim.ts";
import { replay } from "./fixtures/replay.ts";
import { replicasOf } from "./replicas.ts";
import { judge } from "./verdict.ts";

const at = (trace, ms) => structuredClone([...replay(trace)].findLast((step) => step.ms <= ms).workload);
const creating = () => at("update", 817);
const running = () => at("update", 9282);

function setCondition({ status }, condition) {
  status.conditions = [...status.conditions.filter(({ type }) => type !== condition.type), condition];
}

function warn(workload, reason, message, involvedObject = { uid: workload.pods[0].metadata.uid }) {
  workload.warnings.push({ metadata: { name: reason }, involvedObject, reason, message });
  return workload;
}

/** A pod whose containers run and are not ready. */
function unready(container = {}) {
  const workload = creating();
  for (const status of workload.pods[0].status.containerStatuses) status.state = { running: {} };
  workload.revisions[0].spec = { containers: [container] };
  return workload;
}

/** From what the index keeps of the objects. */
function said({ service, revisions, pods, warnings }) {
  const { phase, message } = judge({
    service: trimService(service),
    revisions: revisions.map(trimRevision),
    pods: pods.map(trimPod),
    warnings: warnings.map(trimEvent),
  });
  return `${Status_DeploymentStatusSchema.value[phase].localName}: ${message}`;
}

test.for([
  [
    "FailedMount",
    'MountVolume.SetUp failed for volume "c" : configmap "nope" not found',
    /^FAILED: Cannot mount a ConfigMap.*"nope"/,
  ],
  ["FailedAttachVolume", 'Multi-Attach error for volume "pvc-1"', /^DEPLOYING: .*FailedAttachVolume.*Multi-Attach/],
  ["FailedCreatePodSandBox", "failed to setup network for sandbox", /^DEPLOYING: .*failed to setup network/],
])("a pod with the warning %s is not said to pull its image", ([reason, message, expected]) => {
  expect(said(creating())).toMatch(/pulling the image/);
  expect(said(warn(creating(), reason, message))).toMatch(expected);
  expect(said(warn(unready(), reason, message))).toBe("DEPLOYING: Waiting for the app to listen on $PORT.");
});

test("a pod that the kubelet has not taken up yet is not said to wait for the app", () => {
  const workload = creating();
  delete workload.pods[0].status.containerStatuses;
  expect(said(workload)).toBe("DEPLOYING: Setting the pod up.");
});

test("an app that does not listen is told the port, and not the one of Knative's sidecar", () => {
  const workload = warn(
    unready({ ports: [{ containerPort: 7000 }] }),
    "Unhealthy",
    'Readiness probe failed: Get "http://10.0.0.1:8012/"',
  );
  expect(said(workload)).toBe("DEPLOYING: Waiting for the app to listen on port 7000.");
  expect(replicasOf(ID, workload)[0].status.reason).toBe("Waiting for the app to listen on port 7000.");
});

test("a failing readiness probe is named", () => {
  const workload = unready({ ports: [{ containerPort: 7000 }], readinessProbe: { httpGet: { path: "/ready" } } });
  expect(said(workload)).toMatch("Waiting for the app to pass its readiness probe (GET /ready on port 7000)");
  warn(workload, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503");
  expect(said(workload)).toBe("DEPLOYING: The app fails its readiness probe (GET /ready on port 7000).");
});

test("a startup or liveness probe's failure is shown, also once it has made a crash loop", () => {
  expect(said(warn(unready(), "Unhealthy", "Startup probe errored: port not found"))).toMatch(
    /Its startup probe failed: port not found\.$/,
  );
  const looping = warn(
    at("crash-loop", 3204),
    "Unhealthy",
    "Liveness probe failed: HTTP probe failed with statuscode: 500",
  );
  expect(said(looping)).toMatch(/^FAILED: .* Its liveness probe failed: .*500\.$/);
});

test("an init container is named while it runs, and with its output when it keeps failing", () => {
  const workload = creating();
  const fetch = { name: "fetch", ready: false, restartCount: 0, state: { running: {} } };
  workload.pods[0].status.initContainerStatuses = [fetch];
  expect(said(workload)).toBe("DEPLOYING: Waiting for the init container fetch to finish.");
  Object.assign(fetch, { restartCount: 1, state: { terminated: { exitCode: 1, message: "error: 404" } } });
  expect(said(workload)).toBe("FAILED: Container fetch keeps exiting with exit code 1: error: 404.");
});

test("an eviction is told, though another pod has taken over", () => {
  const workload = running();
  const status = { phase: "Failed", reason: "Evicted", message: "The node was low on resource: memory." };
  workload.pods.push({ metadata: { ...workload.pods[0].metadata, name: "evicted" }, status });
  expect(said(workload)).toBe(
    "ACTIVE: Running with 1 replica. A replica was evicted: The node was low on resource: memory.",
  );
});

test("a quota that stops a scale-up is told, for as long as pods are missing", () => {
  const workload = running();
  const replicaSet = { kind: "ReplicaSet", name: `${workload.revisions[0].metadata.name}-deployment-5b79d5c877` };
  warn(workload, "FailedCreate", 'Error creating: pods "a-x7" is forbidden: exceeded quota: gpus', replicaSet);
  expect(said(workload)).toBe("ACTIVE: Running with 1 replica.");
  workload.revisions[0].status.desiredReplicas = 3;
  expect(said(workload)).toBe("ACTIVE: Scaling up to 3 replicas. Kubernetes refused a pod: exceeded quota: gpus.");
});

test("a pod held by a scheduling gate is pending", () => {
  const workload = at("unschedulable", 645);
  const gated = { status: "False", reason: "SchedulingGated", message: "Scheduling is blocked" };
  setCondition(workload.pods[0], { ...gated, type: "PodScheduled" });
  setCondition(workload.revisions[0], { ...gated, type: "Ready" });
  expect(said(workload)).toBe("PENDING: Held by a scheduling gate: Scheduling is blocked.");
});

test.for([
  ["has a ready pod", () => {}, /still serves\.$/],
  ["is a stop's", ({ metadata }) => Object.assign(metadata.labels, { "flyte.org/app-stopped": "true" }), /boom\.$/],
  ["is scaled to zero", (_, pods) => pods.shift(), /which is scaled to zero\.$/],
  ["has only a pod that is not ready", (_, [pod]) => setCondition(pod, { type: "Ready", status: "False" }), /boom\.$/],
  [
    "never ran",
    ({ metadata }, pods) => {
      pods.shift();
      metadata.annotations = { "autoscaling.knative.dev/initial-scale": "0" };
    },
    /boom\.$/,
  ],
])("after a failed update, an older Revision that %s is described truly", ([, change, ending]) => {
  const workload = at("update-crashes", Infinity);
  change(workload.revisions[0], workload.pods);
  expect(said(workload)).toMatch(ending);
});

test("an app is not ACTIVE before its URL answers", () => {
  const workload = running();
  workload.service.metadata.annotations = { "flyte.org/app-opening": "public" };
  expect(said(workload)).toBe("DEPLOYING: Opening its URL.");
  workload.service.metadata.annotations = { "flyte.org/app-opened-at": "2026-01-01T00:00:00Z" };
  workload.service.status.url = "http://web.flyte.svc.cluster.local";
  expect(said(workload)).toBe("DEPLOYING: Opening its URL.");
  workload.service.status.url = "http://web.apps.example.com";
  expect(said(workload)).toMatch(/^ACTIVE/);
});
