import { Code } from "@connectrpc/connect";
import { Version_Fate as Fate, Rollout_Phase, Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { appOf, CANARY, ID, NAME, STEP_MS, servingApp } from "../support/rollouts.ts";
import { variableOf } from "./model/stepped-knative.ts";

const appId = ID;
const HEALTHY = { requests: 100, errors: 0, latencyMs: 100 };

/** Version 2 at its first step. `answers` has each code's figures, or the error with which asking fails. */
async function firstStep(answers = { a: HEALTHY, b: HEALTHY }) {
  async function figures(revision, { end }) {
    const answer = answers[await web.codeOf(revision)];
    if (answer instanceof Error) throw answer;
    return new Map(answer ? [[end, answer]] : []);
  }
  const web = await servingApp({ local: { figures } });
  await web.deploy(appOf("b"), CANARY);
  await web.says(/^DEPLOYING: Version 2 has 10% of the traffic, in step 1 of 2\.$/);
  return web;
}

async function expectTakenBack(web, evidence: RegExp) {
  expect(await web.says(/^FAILED: Version 2 was taken back\..* Version 1 has all the traffic\.$/)).toMatch(evidence);
  await web.until(async () => expect(await web.running()).toEqual(["a"]));
  expect(await web.split()).toEqual({ a: 100 });
  expect(await web.versions()).toMatchObject([
    { fate: Fate.FAILED, cause: expect.stringMatching(evidence), trafficPercent: 0 },
    { fate: Fate.SERVED, trafficPercent: 100 },
  ]);
}

test("a healthy canary takes each step, is ACTIVE only at 100%, and leaves no state behind", async () => {
  const web = await firstStep();
  expect(await web.split()).toEqual({ a: 90, b: 10 });
  expect(await web.rollout()).toMatchObject({
    phase: Rollout_Phase.CANARY,
    oldVersion: { revision: 1n, trafficPercent: 90, readyReplicas: 1 },
    newVersion: { revision: 2n, trafficPercent: 10, figures: { requests: 100, errorPercent: 0, latencyMs: 100 } },
  });
  expect((await web.service()).metadata.annotations["flyte.org/app-rollout"].length).toBeLessThan(512);
  await web.pass(STEP_MS);
  await web.says(/^DEPLOYING: Version 2 has 50%/);
  expect(await web.split()).toEqual({ a: 50, b: 50 });
  await web.pass(STEP_MS);
  await web.says(/^ACTIVE/);
  expect(await web.split()).toEqual({ b: 100 });
  await web.until(async () => expect(await web.rollout()).toBeUndefined());
  expect((await web.service()).spec.traffic).toBeUndefined();
});

test("5xx answers take it back before the step is over", async () => {
  const web = await firstStep({ a: { ...HEALTHY, errors: 1 }, b: { ...HEALTHY, errors: 40 } });
  await web.pass(STEP_MS / 4);
  await expectTakenBack(web, /At 10% of the traffic, over 100 requests, 40% of its answers were 5xx, against 1%/);
});

test("its latency takes it back at the end of the step", async () => {
  const web = await firstStep({ a: HEALTHY, b: { ...HEALTHY, latencyMs: 900 } });
  await web.pass(STEP_MS);
  await expectTakenBack(web, /latency was 900 ms, against the old version's 100 ms/);
});

test("pods that never start take it back before it has any traffic", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b", { fate: "crash" }), CANARY);
  await expectTakenBack(web, /boom/);
});

test("so does a pod that fails in mid-step", async () => {
  const web = await firstStep();
  const pod = (await web.knative.pods()).find(({ spec }) => JSON.stringify(spec).includes('"b"'));
  const state = { terminated: { reason: "OOMKilled", exitCode: 137 } };
  await web.store.updateStatus("pods", { ...pod, status: { containerStatuses: [{ name: "app", state }] } });
  await expectTakenBack(web, /ran out of memory/);
});

test.for([
  ["too few requests", { ...HEALTHY, requests: 19 }, /too few requests/],
  ["no requests", undefined, /too few requests/],
  ["Prometheus down", new Error("Prometheus cannot be reached"), /figures cannot be read/],
])("with %s it says so and waits, until figures show health", async ([, answer, note]) => {
  const answers = { a: HEALTHY, b: answer };
  const web = await firstStep(answers);
  await web.pass(100 * STEP_MS);
  await web.says(note);
  expect([await web.split(), (await web.rollout()).notes[0]]).toEqual([{ a: 90, b: 10 }, expect.stringMatching(note)]);
  answers.b = HEALTHY;
  await web.pass(STEP_MS);
  await web.says(/^DEPLOYING: Version 2 has 50% of the traffic, in step 2 of 2\.$/);
});

test("with no source of figures it waits for a person, and the plan, the answer and the status say so", async () => {
  const web = await servingApp();
  const told = [expect.stringMatching(/promote/i)];
  expect(await web.admin.plan({ app: appOf("b"), rollout: CANARY })).toMatchObject({
    warnings: told,
    steps: [
      "Start version 2 with no traffic, beside version 1.",
      "Give it 10% of the traffic until it is promoted or aborted.",
      "Give it all the traffic.",
      "Until then, take it back if its pods fail.",
    ],
  });
  expect((await web.deploy(appOf("b"), CANARY)).warnings).toEqual(told);
  await web.says(/has 10%/);
  await web.pass(100 * STEP_MS);
  await web.says(/has 10% .*promote/i);
  await web.admin.promote({ appId });
  await web.says(/^ACTIVE/);
});

test("Create and Update follow a kept policy, and a deploy can set it aside", async () => {
  const web = await servingApp();
  await web.admin.setRolloutPolicy({ appId, policy: CANARY });
  await web.apps.create({ app: appOf("b") });
  await web.says(/Version 2 has 10%/);
  await web.admin.abort({ appId, reason: "it looks wrong" });
  await expectTakenBack(web, /It was aborted: it looks wrong\./);

  // Flyte's SDK starts an app by sending its spec back.
  web.writes.length = 0;
  await web.apps.update({ app: appOf("b", { desiredState: "DESIRED_STATE_ACTIVE" }) });
  expect(web.writes).toEqual([]);

  await web.apps.update({ app: appOf("c") });
  await web.says(/Version 3 has 10%/);
  expect(await web.split()).toEqual({ a: 90, c: 10 });
  await web.deploy(appOf("d"), {});
  await web.says(/^ACTIVE/);
  expect((await web.admin.getRollout({ appId })).policy.canary.steps).toEqual([10, 50]);
});

test("a deploy in mid-rollout ends the trial, and is judged beside the version that served", async () => {
  const web = await firstStep();
  await web.deploy(appOf("c"), CANARY);
  await web.says(/Version 3 has 10%/);
  expect(await web.split()).toEqual({ a: 90, c: 10 });
  expect((await web.versions()).map(({ fate }) => fate)).toEqual([Fate.IN_PROGRESS, Fate.NEVER_RAN, Fate.SERVED]);
});

test("a deploy at once in mid-rollout that fails leaves the traffic with the version that served", async () => {
  const web = await firstStep();
  await web.deploy(appOf("c", { fate: "crash" }), {});
  await web.says(/^FAILED.*Version 1 still serves/);
  expect(await web.split()).toEqual({ a: 100 });
});

test("a rollback in mid-rollout goes to the version that served, in one step", async () => {
  const web = await firstStep();
  await web.admin.setRolloutPolicy({ appId, policy: CANARY });
  expect((await web.admin.rollback({ appId })).revision).toBe(1n);
  await web.says(/^ACTIVE/);
  expect(await web.split()).toEqual({ a: 100 });
});

test("a stop in mid-rollout ends both versions, and a start begins the trial anew", async () => {
  const web = await firstStep();
  const setState = (desiredState) => web.apps.update({ app: { metadata: { id: ID }, spec: { desiredState } } });
  await setState(Spec_DesiredState.STOPPED);
  await web.says(/^STOPPED: Stopped\.$/);
  expect([await web.running(), await web.rollout()]).toEqual([[], undefined]);
  await setState(Spec_DesiredState.ACTIVE);
  await web.says(/Version 2 has 10%/);
  expect(await web.split()).toEqual({ a: 90, b: 10 });
});

test("a delete in mid-rollout leaves nothing", async () => {
  const web = await firstStep();
  await web.apps.delete({ appId });
  await web.until(async () => expect([await web.service(), await web.running()]).toEqual([undefined, []]));
});

test("the old version comes back from its record and digest if its Revision is deleted", async () => {
  const web = await firstStep();
  web.knative.registry.digest = "sha256:2";
  await web.store.delete("revisions", (await web.versions())[1].knativeRevision);
  await web.until(async () => expect(await web.split()).toEqual({ a: 90, b: 10 }));
  const old = (await web.knative.pods()).find((pod) => variableOf(pod, "CODE") === "a");
  expect(old.spec.containers[0].image).toBe("app:1@sha256:1");
});

test("a canary beside a version that is down says what it waits for, and can be promoted", async () => {
  const web = await servingApp();
  const [old] = (await web.store.list("revisions", {})).items;
  await web.store.updateStatus("revisions", { ...old, status: { conditions: [{ type: "Ready", status: "False" }] } });
  await web.deploy(appOf("b"), CANARY);
  await web.says(/for 10% of the traffic.* That waits for version 1, which is not ready\. Promote/);
  await web.admin.promote({ appId });
  await web.says(/^ACTIVE/);
});

test("a damaged policy refuses deploys, and does not let them through unguarded", async () => {
  const web = await servingApp();
  await web.store.patch("services", NAME, { metadata: { annotations: { "flyte.org/app-rollout-policy": "" } } });
  await expect(web.apps.create({ app: appOf("b") })).rejects.toMatchObject({ code: Code.FailedPrecondition });
  await web.admin.setRolloutPolicy({ appId });
  await web.apps.create({ app: appOf("b") });
});
