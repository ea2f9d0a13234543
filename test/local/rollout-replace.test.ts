import { Version_Fate as Fate, PlanResponse_Action } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { appOf, ID, servingApp } from "../support/rollouts.ts";

const appId = ID;
const REPLACE = { replace: true };

/** A model server that holds the cluster's only GPU. */
function llm(tag, fate?) {
  const container = { image: `registry.example/llm:${tag}`, resources: { limits: [{ name: "GPU", value: "1" }] } };
  return appOf(tag, { fate, container, autoscaling: { replicas: { min: 1, max: 1 } } });
}

async function staysUp(web) {
  await web.says(/has all the traffic\. If it does not stay up/);
  await web.pass(30_000);
  await web.says(/^ACTIVE/);
}

test("an update that waits for the last GPU gets it by a replace", async () => {
  const web = await servingApp({ first: llm("1") });
  await web.deploy(llm("2"));
  await web.says(/^PENDING: Waiting for a node: 1 Insufficient nvidia.com\/gpu/);
  const { steps } = await web.admin.plan({ app: llm("3"), rollout: REPLACE });
  expect(steps).toEqual([
    expect.stringMatching(/^End the old pods/),
    expect.anything(),
    "If it fails, or exits within 30s, start version 1 again.",
  ]);
  await web.deploy(llm("3"), REPLACE);
  await staysUp(web);
  expect([await web.split(), await web.running()]).toEqual([{ 3: 100 }, ["3"]]);
});

test("the same spec sent again with replace frees the GPU for the update that waits", async () => {
  const web = await servingApp({ first: llm("1") });
  await web.deploy(llm("2"));
  await web.says(/^PENDING: Waiting for a node/);
  await web.deploy(llm("2"), REPLACE);
  await staysUp(web);
  expect(await web.running()).toEqual(["2"]);
  expect((await web.deploy(llm("2"), REPLACE)).action).toBe(PlanResponse_Action.NONE);
});

test("if the new version fails, the old one comes back on its digest, and a rollback then needs no second GPU", async () => {
  const web = await servingApp({ first: llm("1") });
  web.knative.registry.digest = "sha256:2";
  await web.deploy(llm("2", "crash"), REPLACE);
  await web.says(/^FAILED: Version 2 was taken back\..*boom\. Version 1 has all the traffic\.$/);
  const images = async () => (await web.knative.pods()).map(({ spec }) => spec.containers[0].image);
  await web.until(async () => expect(await images()).toEqual(["registry.example/llm:1@sha256:1"]));
  expect(await web.versions()).toMatchObject([{ fate: Fate.FAILED }, { fate: Fate.SERVED, trafficPercent: 100 }]);

  await web.admin.rollback({ appId });
  await web.says(/^ACTIVE/);
  expect(await images()).toEqual(["registry.example/llm:1@sha256:1"]);
});

test("an abort while the old pods end brings them back", async () => {
  const web = await servingApp({ first: llm("1") });
  await web.deploy(llm("2"), REPLACE);
  await web.admin.abort({ appId });
  await web.says(/^FAILED.*Version 1 has all the traffic/);
  expect(await web.running()).toEqual(["1"]);
});

test("a rollback follows a kept policy of replace", async () => {
  const web = await servingApp({ first: llm("1") });
  await web.admin.setRolloutPolicy({ appId, policy: REPLACE });
  await web.apps.create({ app: llm("2") });
  await staysUp(web);
  await web.admin.rollback({ appId });
  await staysUp(web);
  expect(await web.running()).toEqual(["1"]);
});

test("it says so if the old version cannot be started again", async () => {
  const web = await servingApp({ first: llm("1") });
  await web.deploy(llm("2", "crash"), REPLACE);
  for (const { metadata } of (await web.store.list("controllerrevisions", {})).items)
    await web.store.delete("controllerrevisions", metadata.name);
  await web.says(/^FAILED.*Version 1 cannot be started again: version 1 is not in the history\.$/);
});

test.for([
  ["and is not up", { ready: false, state: { waiting: {} } }],
  ["and is up again before anyone looks", { ready: true, state: { running: {} } }],
])("a version that listens, exits %s brings the old one back, which a rollback then offers", async ([, container]) => {
  const web = await servingApp({ first: llm("1") });
  await web.deploy(llm("2"), REPLACE);
  await web.says(/Version 2 has all the traffic/);
  const [pod] = (await web.knative.pods()).filter(({ status }) => status.containerStatuses);
  const lastState = { terminated: { exitCode: 1, reason: "Error", finishedAt: new Date(Date.now()).toISOString() } };
  const containerStatuses = [{ name: "app", restartCount: 1, lastState, ...container }];
  await web.store.updateStatus("pods", { ...pod, status: { ...pod.status, containerStatuses } });
  await web.says(/^FAILED: Version 2 was taken back\..* Version 1 has all the traffic\.$/);
  const { versions, rollbackRevision } = await web.admin.listVersions({ appId });
  expect([rollbackRevision, versions.map(({ fate }) => fate)]).toEqual([1n, [Fate.FAILED, Fate.SERVED]]);
});

test("a replace is refused, with nothing ended, if the old version could not be started again", async () => {
  const web = await servingApp();
  const id = { ...ID, name: "token" };
  await web.secrets.createSecret({ id, secretSpec: { value: { case: "stringValue", value: "x" } } });
  await web.deploy(appOf("b", { securityContext: { secrets: [{ key: "token", envVar: "TOKEN" }] } }));
  await web.says(/^ACTIVE/);
  const [secret] = (await web.home.list("secrets", {})).items;
  await web.home.delete("secrets", secret.metadata.name);
  await expect(web.deploy(appOf("c"), REPLACE)).rejects.toThrow(
    /needs version 2, which cannot be started again: .*token/,
  );
  expect([await web.status(), await web.split()]).toEqual([expect.stringMatching(/^ACTIVE/), { b: 100 }]);
});
