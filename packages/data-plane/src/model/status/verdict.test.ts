import { Status_DeploymentStatusSchema, Status_SubstateSchema } from "@flyte-apps/shared/api";
import { describe, expect, test } from "vitest";
import { trimPod, trimRevision, trimService } from "../../index/trim.ts";
import { replay } from "./fixtures/replay.ts";
import { judge } from "./verdict.ts";

function nameOf({ phase, substate }) {
  const name = Status_DeploymentStatusSchema.value[phase].localName;
  return substate && name !== "DEPLOYING" ? `${name}/${Status_SubstateSchema.value[substate].name}` : name;
}

/** Each verdict with the time of the event that brought it. */
function verdictsOf(trace) {
  const changes = [];
  for (const { ms, workload } of replay(trace)) {
    const { service, revisions, pods } = workload;
    const verdict = judge({
      ...workload,
      service: trimService(service),
      revisions: revisions.map(trimRevision),
      pods: pods.map(trimPod),
    });
    expect(verdict, "the index keeps all that the verdict reads").toEqual(judge(workload));
    if (changes.at(-1)?.name !== nameOf(verdict)) changes.push({ ms, name: nameOf(verdict), message: verdict.message });
  }
  return changes;
}

test.each([
  ["update", "336 PENDING, 764 DEPLOYING, 9282 ACTIVE/RUNNING, 10328 PENDING, 10586 DEPLOYING, 27026 ACTIVE/RUNNING"],
  [
    "update-crashes",
    "334 PENDING, 740 DEPLOYING, 5362 ACTIVE/RUNNING, 6422 PENDING, 6821 DEPLOYING, 9524 FAILED/CRASH_LOOP",
  ],
  ["crash-loop", "322 PENDING, 466 DEPLOYING, 2195 FAILED/CRASH_LOOP"],
  ["image-pull", "405 PENDING, 597 DEPLOYING, 8211 FAILED/IMAGE_PULL_ERROR"],
  ["missing-secret", "320 PENDING, 431 DEPLOYING, 1241 FAILED/SECRET_MOUNT_ERROR"],
  ["oom", "318 PENDING, 426 DEPLOYING, 2220 FAILED/OOM_KILLED"],
  ["unschedulable", "323 PENDING, 426 DEPLOYING, 496 PENDING"],
  [
    "stop-start",
    "406 PENDING, 567 DEPLOYING, 2142 ACTIVE/RUNNING, 3244 STOPPED, 53914 PENDING, 54147 DEPLOYING, 56153 ACTIVE/RUNNING",
  ],
  ["stop-stock-crashing", "319 PENDING, 475 DEPLOYING, 2426 FAILED/CRASH_LOOP, 15335 STOPPED"],
  [
    "scale-to-zero",
    "335 PENDING, 457 DEPLOYING, 3917 ACTIVE/RUNNING, 9540 ACTIVE/SCALING_DOWN, 30603 ACTIVE/SCALED_TO_ZERO, 61921 ACTIVE/SCALING_FROM_ZERO, 62767 ACTIVE/RUNNING",
  ],
])("the trace %s", (trace, expected) => {
  expect(
    verdictsOf(trace)
      .map(({ ms, name }) => `${ms} ${name}`)
      .join(", "),
  ).toBe(expected);
});

test.each([
  ["update-crashes", /exit code 3: fatal: boom\. An earlier version still serves\.$/],
  ["crash-loop", /exit code 3: fatal: boom\.$/],
  ["image-pull", /dev\.local\/missing:1/],
  ["missing-secret", /secret "nope" not found/],
  ["unschedulable", /Insufficient nvidia\.com\/gpu/],
])("the trace %s ends with its cause", (trace, cause) => {
  expect(verdictsOf(trace).at(-1).message).toMatch(cause);
});

describe("states that no trace holds", () => {
  const at = (trace, ms) => structuredClone([...replay(trace)].find((step) => step.ms === ms).workload);
  const setCondition = ({ status }, condition) => {
    status.conditions = [...status.conditions.filter(({ type }) => type !== condition.type), condition];
  };

  test("one bad pod beside a healthy one is no failure", () => {
    const workload = at("update", 9282);
    const [crashing] = at("crash-loop", 3204).pods;
    workload.pods.push({ ...crashing, metadata: { ...workload.pods[0].metadata, name: "second" } });
    expect(nameOf(judge(workload))).toBe("ACTIVE/RUNNING");
    workload.revisions[0].status.desiredReplicas = 2;
    expect(nameOf(judge(workload))).toBe("ACTIVE/SCALING_UP");
    workload.pods.shift();
    expect(nameOf(judge(workload))).toBe("FAILED/CRASH_LOOP");
  });

  test("a failure clears when a pod turns ready, before Knative has noticed", () => {
    const workload = at("oom", 18483);
    setCondition(workload.pods[0], { type: "Ready", status: "True" });
    expect(nameOf(judge(workload))).toBe("DEPLOYING");
  });

  test("old crashes do not count against a container that has since been ready", () => {
    const workload = at("crash-loop", 47621);
    workload.pods[0].status.containerStatuses[0].state.running.startedAt = "2026-01-01T00:00:00Z";
    setCondition(workload.pods[0], { type: "Ready", status: "False", lastTransitionTime: "2026-01-05T00:00:00Z" });
    expect(nameOf(judge(workload))).toBe("DEPLOYING");
  });

  test("a wait for a node fails at Knative's progress deadline", () => {
    const workload = { ...at("unschedulable", 645), pods: [] };
    expect(nameOf(judge(workload))).toBe("PENDING");
    setCondition(workload.revisions[0], {
      type: "ResourcesAvailable",
      status: "False",
      reason: "ProgressDeadlineExceeded",
    });
    expect(judge(workload).message).toMatch(/gave this version up.*Insufficient/);
    setCondition(workload.revisions[0], { type: "Ready", status: "Unknown", reason: "Deploying" });
    expect(nameOf(judge(workload))).toBe("FAILED");
  });

  test("a Revision that Knative gave up keeps its cause after its pods are gone", () => {
    expect(nameOf(judge({ ...at("oom", 18483), pods: [] }))).toBe("FAILED/OOM_KILLED");
    const unresolved = { ...at("image-pull", 706), pods: [] };
    setCondition(unresolved.revisions[0], {
      type: "Ready",
      status: "False",
      reason: "ContainerMissing",
      message: "Unable to fetch image",
    });
    expect(nameOf(judge(unresolved))).toBe("FAILED/IMAGE_PULL_ERROR");
  });

  test("a secret that cannot be mounted fails the app until the pod gets past it", () => {
    const workload = at("update", 817);
    const message = 'MountVolume.SetUp failed for volume "flyte-secret-0" : secret "nope" not found';
    workload.warnings = [
      {
        metadata: { name: "event" },
        reason: "FailedMount",
        involvedObject: { uid: workload.pods[0].metadata.uid },
        message,
      },
    ];
    expect(nameOf(judge(workload))).toBe("FAILED/SECRET_MOUNT_ERROR");
    setCondition(workload.pods[0], { type: "PodReadyToStartContainers", status: "True" });
    expect(nameOf(judge(workload))).toBe("DEPLOYING");
  });
});
