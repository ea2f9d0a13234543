import { Status_DeploymentStatusSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { replay } from "./fixtures/replay.ts";
import { judge } from "./verdict.ts";

const CAUSE = "exceeded quota: flyte-apps, requested: requests.cpu=1, used: requests.cpu=2, limited: requests.cpu=2";
const REFUSED = { status: "False", reason: "FailedCreate", message: `pods "a-x7" is forbidden: ${CAUSE}` };

const at = (ms) => structuredClone([...replay("update")].findLast((step) => step.ms <= ms).workload);

function setCondition({ status }, condition) {
  status.conditions = [...status.conditions.filter(({ type }) => type !== condition.type), condition];
}

/** As Knative shows a Revision whose ReplicaSet cannot make a pod. */
function refused(workload, condition = REFUSED) {
  setCondition(workload.revisions[0], { ...condition, type: "Ready" });
  setCondition(workload.service, { status: "False", reason: "RevisionFailed", type: "Ready" });
  const name = `${workload.revisions[0].metadata.name}-deployment-5b79d5c877`;
  const involvedObject = { kind: "ReplicaSet", name };
  workload.warnings.push({ metadata: { name }, involvedObject, reason: "FailedCreate", message: condition.message });
  return workload;
}

function said(workload) {
  const { phase, message } = judge(workload);
  return `${Status_DeploymentStatusSchema.value[phase].localName}: ${message}`;
}

test.each([
  ["a new app", 817],
  ["an app that wakes from zero", 9282],
])("%s waits while the quota refuses its pod", (_, ms) => {
  expect(said(refused({ ...at(ms), pods: [] }))).toBe(`PENDING: Waiting for room in the quota: ${CAUSE}.`);
});

test("an app that serves stays active while the quota refuses more replicas", () => {
  const workload = refused(at(9282));
  workload.revisions[0].status.desiredReplicas = 3;
  expect(said(workload)).toBe(`ACTIVE: Scaling up to 3 replicas. Kubernetes refused a pod: ${CAUSE}.`);
});

test("at its deadline it fails, and still names the quota", () => {
  const workload = refused({ ...at(817), pods: [] });
  const deadline = { status: "False", reason: "ProgressDeadlineExceeded", message: "Initial scale was never achieved" };
  setCondition(workload.revisions[0], { ...deadline, type: "Ready" });
  expect(said(workload)).toMatch(/^FAILED: Knative gave this version up .* Kubernetes refused a pod: exceeded quota/);
});

test("a pod that is refused for another reason is a failure at once", () => {
  const forbidden = { ...REFUSED, message: 'pods "a-x7" is forbidden: violates PodSecurity "baseline:latest"' };
  expect(said(refused({ ...at(817), pods: [] }, forbidden))).toMatch(/^FAILED: .*violates PodSecurity/);
});
