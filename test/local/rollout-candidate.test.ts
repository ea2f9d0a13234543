import { applyEdits, editApp, imageOf } from "@flyte-apps/client";
import { KNATIVE } from "@flyte-apps/kube";
import { Version_Fate as Fate, Spec_DesiredState } from "@flyte-apps/shared/api";
import { describe, expect, test } from "vitest";
import { appOf, CANARY, ID, NAME, servingApp } from "../support/rollouts.ts";

// What each kind of write does while an app has a candidate beside its serving version.

const appId = ID;
const HOLD = { hold: true };
const HELD = /^DEPLOYING: Version \d is held/;
const TAKEN_BACK = /^FAILED: Version 2 was taken back\..* Version 1 has all the traffic\.$/;
const USES_TOKEN = { securityContext: { secrets: [{ key: "token", envVar: "TOKEN" }] } };
const secretSpec = { value: { case: "stringValue", value: "x" } };

const versionWith = (code, rest = {}) => appOf(code, { container: { image: `${code}:1` }, ...USES_TOKEN, ...rest });
const edit = (web, specEdits, containerEdits = {}, options = {}) =>
  editApp(web.api, ID, (app) => applyEdits(app, containerEdits, specEdits), options);
const fates = async (web) => (await web.versions()).map(({ fate }) => fate);

async function withCandidate(rollout, told, rest = {}) {
  const web = await servingApp({ first: appOf("a") });
  await web.secrets.createSecret({ id: { name: "token" }, secretSpec });
  await web.deploy(versionWith("b", rest), rollout);
  await web.says(told);
  return web;
}

async function afterAbort() {
  const web = await withCandidate(CANARY, /has 10%/);
  await web.admin.abort({ appId });
  await web.says(TAKEN_BACK);
  await web.until(async () => expect(await web.running()).toEqual(["a"]));
  return web;
}

describe("after an abort", () => {
  test("an edit starts from the serving version, on its digest, and says so", async () => {
    const web = await afterAbort();
    web.knative.registry.digest = "sha256:2";
    const { app, warnings } = await edit(web, { maxReplicas: 2 });
    expect([imageOf(app), warnings]).toEqual(["app:1", [expect.stringMatching(/starts from version 1/)]]);
    await web.says(/^ACTIVE/);
    const { revisions } = await web.knative.routed();
    expect(await web.split()).toEqual({ a: 100 });
    expect(revisions).toMatchObject([
      { metadata: { annotations: { [KNATIVE.maxScale]: "2" } }, spec: { containers: [{ image: "app:1@sha256:1" }] } },
    ]);
    expect(await fates(web)).toEqual([Fate.SERVED, Fate.FAILED, Fate.SERVED]);

    await web.apps.create({ app: versionWith("b") });
    await web.says(/Version 4 has 10%/);
  });

  test("an edit that brings the image back gets the trial", async () => {
    const web = await afterAbort();
    await edit(web, {}, { image: "b:1" });
    await web.says(/Version 3 has 10%/);
  });

  test("a whole spec with other replicas gets the trial, and once one has passed, later ones do not", async () => {
    const web = await afterAbort();
    await web.apps.create({ app: versionWith("b", { autoscaling: { replicas: { max: 2 } } }) });
    await web.says(/Version 3 has 10%/);
    await web.admin.promote({ appId });
    await web.says(/^ACTIVE/);
    await web.apps.create({ app: versionWith("c") });
    await web.says(/^ACTIVE/);
  });

  test("a whole spec that changes only a description gets the trial too", async () => {
    const web = await afterAbort();
    await web.apps.create({ app: versionWith("b", { profile: { shortDescription: "new" } }) });
    await web.says(/Version 3 has 10%/);
  });

  test.for([
    ["a stop and a start", (web) => web.stopAndStart()],
    ["a restart", (web) => web.admin.restart({ appId })],
    [
      "the SDK's start, with a new secret in a narrower scope",
      async (web) => {
        await web.secrets.createSecret({ id: { ...ID, name: "token" }, secretSpec });
        const app = await web.get(ID);
        await web.apps.update({ app: { ...app, spec: { ...app.spec, desiredState: Spec_DesiredState.ACTIVE } } });
      },
    ],
  ])("%s runs the serving version alone, and the other stays failed", async ([, act]) => {
    const web = await afterAbort();
    await act(web);
    await web.says(TAKEN_BACK);
    expect(await web.running()).not.toContain("b");
    expect([await web.split(), await fates(web)]).toEqual([{ a: 100 }, [Fate.FAILED, Fate.SERVED]]);
  });

  test.for([
    ["at once", (web) => web.deploy(versionWith("b"), {})],
    ["by a rollback that names it", (web) => web.admin.rollback({ appId, revision: 2n })],
  ])("it can still be shipped %s", async ([, act]) => {
    const web = await afterAbort();
    await act(web);
    await web.says(/^ACTIVE/);
    expect(await web.split()).toEqual({ b: 100 });
  });
});

describe("during a hold", () => {
  test.for([
    ["an edit", (web) => edit(web, { maxReplicas: 2 })],
    [
      "a whole spec with other replicas",
      (web) => web.apps.create({ app: versionWith("b", { autoscaling: { replicas: { max: 2 } } }) }),
    ],
    ["a stop and a start", (web) => web.stopAndStart()],
    ["a restart", (web) => web.admin.restart({ appId })],
    [
      "the same spec, with a new secret in a narrower scope",
      async (web) => {
        await web.secrets.createSecret({ id: { ...ID, name: "token" }, secretSpec });
        await web.apps.create({ app: versionWith("b") });
      },
    ],
  ])("%s leaves the candidate held, with new pods", async ([, act]) => {
    const web = await withCandidate(HOLD, HELD);
    const [{ knativeRevision: before }] = await web.versions();
    await act(web);
    await web.says(HELD);
    expect(await web.split()).toEqual({ a: 100, b: 0 });
    expect((await web.versions())[0].knativeRevision).not.toBe(before);
  });

  test("traffic that someone edits by hand is put back", async () => {
    const web = await withCandidate(HOLD, HELD);
    const { traffic } = (await web.service()).spec;
    await web.store.patch("services", NAME, { spec: { traffic: null } });
    await expect.poll(async () => (await web.service()).spec.traffic).toEqual(traffic);
  });

  test("a damaged record of the rollout takes the candidate back", async () => {
    const web = await withCandidate(HOLD, HELD);
    await web.store.patch("services", NAME, { metadata: { annotations: { "flyte.org/app-rollout": "{" } } });
    await web.says(/^FAILED.*is damaged/);
    expect(await web.split()).toEqual({ a: 100 });
  });
});

describe("after an update with no strategy has failed", () => {
  const afterFailure = () => withCandidate(undefined, /^FAILED.*Version 1 still serves/, { fate: "crash" });

  test.for([
    ["a stop and a start", (web) => web.stopAndStart()],
    ["a restart", (web) => web.admin.restart({ appId })],
  ])("%s brings the serving version up, though the other could now start", async ([, act]) => {
    const web = await afterFailure();
    web.knative.mend();
    await act(web);
    await web.says(TAKEN_BACK);
    expect([await web.split(), await fates(web)]).toEqual([{ a: 100 }, [Fate.FAILED, Fate.SERVED]]);
  });

  test("an edit starts from the serving version", async () => {
    const web = await afterFailure();
    await edit(web, { maxReplicas: 2 });
    await web.says(/^ACTIVE/);
    expect(await web.split()).toEqual({ a: 100 });
  });

  test("the same spec tries it again", async () => {
    const web = await afterFailure();
    web.knative.mend();
    await web.apps.create({ app: versionWith("b", { fate: "crash" }) });
    await web.says(/^ACTIVE/);
    expect(await web.split()).toEqual({ b: 100 });
  });
});

test("a spec that came while the app was stopped, and fails at its start, brings the serving version up", async () => {
  const web = await servingApp();
  await web.apps.update({ app: appOf("b", { fate: "crash", desiredState: "DESIRED_STATE_STOPPED" }) });
  await web.stopAndStart();
  await web.says(TAKEN_BACK);
  expect(await web.split()).toEqual({ a: 100 });
});

test("an aborted restart leaves the healthy version's fate as it was", async () => {
  const web = await servingApp();
  await web.admin.setRolloutPolicy({ appId, policy: HOLD });
  await web.admin.restart({ appId });
  await web.says(HELD);
  await web.admin.abort({ appId });
  await web.says(/^FAILED: The restart of version 1 was taken back/);
  expect(await web.versions()).toMatchObject([{ fate: Fate.SERVED, cause: "", trafficPercent: 100 }]);
});

test("an edit from the serving version does not start a stopped app, or make a private one public", async () => {
  const web = await withCandidate(CANARY, /has 10%/, { ingress: { private: true } });
  await web.admin.abort({ appId });
  await web.apps.update({ app: { metadata: { id: ID }, spec: { desiredState: Spec_DesiredState.STOPPED } } });
  const { app } = await edit(web, { maxReplicas: 2 }, {}, { makePublic: true });
  expect([imageOf(app), app.spec]).toMatchObject([
    "app:1",
    { desiredState: Spec_DesiredState.STOPPED, ingress: { private: true } },
  ]);
});
