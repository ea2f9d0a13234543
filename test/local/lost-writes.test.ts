import { Code } from "@connectrpc/connect";
import { ALL_NAMESPACES, beside } from "@flyte-apps/kube";
import { PlanResponse_Action as Action, Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, test, vi } from "vitest";
import { stoppedApp } from "../support/access.ts";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { inTenant, ONE_NAMESPACE } from "../support/tenants.ts";

const ID = { project: "p", domain: "d", name: "web" };
const { ACTIVE, STOPPED } = Spec_DesiredState;
const inState = (desiredState) => ({ app: { metadata: { id: ID }, spec: { desiredState } } });
const atRevision = (app, revision) => Object.assign(app, { metadata: { ...app.metadata, revision } });
const seen = (app) => ({ state: { case: "lastUpdatedAt", value: app.status.lastUpdatedAt } });
const versionOf = (app) => app.spec.appPayload.value.env[0].value;
const ABSENT = { state: { case: "absent", value: true } };

test.for([nodeApp, stoppedApp])(
  "a stop with an outdated revision wins, and says if its edit was not stored (%#)",
  async (appOf) => {
    const { apps, get } = await dataPlaneInProcess();
    await apps.create({ app: appOf(ID) });
    await apps.update({ app: atRevision(appOf(ID, { version: "2" }), 1n) });
    await expect(apps.update({ app: atRevision(stoppedApp(ID, { version: "3" }), 1n) })).rejects.toMatchObject({
      code: Code.Aborted,
    });
    expect([versionOf(await get(ID)), (await get(ID)).spec.desiredState]).toEqual(["2", STOPPED]);
    // Flyte's SDK stops an app by sending back the spec that it got.
    expect(versionOf((await apps.update({ app: atRevision(stoppedApp(ID), 1n) })).app)).toBe("2");
  },
);

test("an Update with a revision does not bring a deleted app back", async () => {
  const { apps, writes } = await dataPlaneInProcess();
  await expect(apps.update({ app: atRevision(nodeApp(ID), 1n) })).rejects.toMatchObject({ code: Code.NotFound });
  expect(writes).toEqual([]);
});

test.for([
  ["a deploy", ({ apps }) => apps.create({ app: nodeApp(ID, { version: "3" }) })],
  ["a stop", ({ apps }) => apps.update(inState(STOPPED))],
  ["a stop and a start", ({ apps }) => apps.update(inState(STOPPED)).then(() => apps.update(inState(ACTIVE)))],
  ["a restart", ({ admin }) => admin.restart({ appId: ID })],
  [
    "a re-creation",
    async ({ apps }) => {
      await apps.delete({ appId: ID });
      for (const version of ["1", "2"]) await apps.create({ app: nodeApp(ID, { version }) });
    },
  ],
])("a precondition fails after %s", async ([, meanwhile]) => {
  const plane = await dataPlaneInProcess();
  const { apps, admin, get, writes } = plane;
  for (const version of ["1", "2"]) await apps.create({ app: nodeApp(ID, { version }) });
  const app = nodeApp(ID, { version: "mine" });
  const { precondition } = await admin.plan({ app });
  expect(precondition).toMatchObject(seen(await get(ID)));
  await meanwhile(plane);
  writes.length = 0;
  await expect(admin.deploy({ app, precondition })).rejects.toMatchObject({ code: Code.Aborted });
  await expect(admin.rollback({ appId: ID, revision: 1n, precondition })).rejects.toMatchObject({ code: Code.Aborted });
  expect(writes).toEqual([]);
  expect(versionOf((await admin.deploy({ app, precondition: seen(await get(ID)) })).app)).toBe("mine");
});

test("preconditions tell writes apart though the clock stands still", async () => {
  const { admin } = await dataPlaneInProcess();
  using _ = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  const { app } = await admin.deploy({ app: nodeApp(ID) });
  const edits = ["a", "b"].map((version) => admin.deploy({ app: nodeApp(ID, { version }), precondition: seen(app) }));
  expect((await Promise.allSettled(edits)).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("a create-only deploy replaces nothing, a guarded one creates nothing, and each says what it did", async () => {
  const { apps, admin } = await dataPlaneInProcess();
  expect((await admin.plan({ app: nodeApp(ID) })).precondition).toMatchObject(ABSENT);
  const { app, action } = await admin.deploy({ app: stoppedApp(ID), precondition: ABSENT, reason: "first" });
  expect(action).toBe(Action.CREATE);
  await expect(admin.deploy({ app: nodeApp(ID), precondition: ABSENT })).rejects.toMatchObject({
    code: Code.AlreadyExists,
  });
  await expect(admin.deploy({ app: nodeApp(ID), precondition: {} })).rejects.toMatchObject({
    code: Code.InvalidArgument,
  });
  expect((await admin.rollback({ appId: ID, revision: 1n, precondition: seen(app) })).action).toBe(Action.NONE);
  await apps.delete({ appId: ID });
  await expect(admin.deploy({ app: nodeApp(ID), precondition: seen(app) })).rejects.toMatchObject({
    code: Code.NotFound,
  });
});

/** A copy of these collections in a new cluster, as a restore makes it: with new uids and no owners. */
async function restored(store, resources, change = (_) => {}) {
  const copy = newStore();
  for (const namespace of (await store.list("namespaces", {})).items)
    if (namespace.metadata.name !== copy.namespace) await copy.create("namespaces", namespace);
  for (const resource of resources) {
    for (const object of (await store.in(ALL_NAMESPACES).list(resource, {})).items) {
      delete object.metadata.ownerReferences;
      change(object);
      await beside(copy, object).create(resource, object);
    }
  }
  return dataPlaneInProcess({ store: copy });
}

async function withThreeVersions(env = {}) {
  const { apps, store } = await dataPlaneInProcess({ env });
  for (const version of ["1", "2", "3"]) await apps.create({ app: nodeApp(ID, { version }) });
  return store;
}

const historyOf = async ({ admin }, appId = ID) =>
  (await admin.listVersions({ appId })).versions.map(({ app }) => versionOf(app));

test.for([
  ["as they are written now", {}, undefined],
  ["without the name label", ONE_NAMESPACE, ({ metadata }) => delete metadata.labels["serving.knative.dev/service"]],
])("a restored backup keeps its history, with records %s", async ([, env, change]) => {
  const plane = await restored(await withThreeVersions(env), ["services", "controllerrevisions"], change);
  expect(await historyOf(plane)).toEqual(["3", "2", "1"]);
  await plane.admin.rollback({ appId: ID, revision: 1n });
  expect(await historyOf(plane)).toEqual(["1", "3", "2", "1"]);
});

test("an app whose KService was lost goes on with its history, and another app of that KService name does not", async () => {
  const store = await withThreeVersions();
  const plane = await restored(store, ["controllerrevisions"]);
  const namesake = { ...ID, project: "P" };
  await plane.apps.create({ app: nodeApp(namesake, { version: "theirs" }) });
  expect(await historyOf(plane, namesake)).toEqual(["theirs"]);
  await plane.apps.delete({ appId: namesake });
  await plane.apps.create({ app: nodeApp(ID, { version: "4" }) });
  expect(await historyOf(plane)).toEqual(["4", "3", "2", "1"]);
  await plane.apps.delete({ appId: ID });
  expect((await inTenant(plane.store).list("controllerrevisions", {})).items).toEqual([]);
});

test("a version at the size limit can be rolled back to, with the longest reason", async () => {
  const { apps, admin } = await dataPlaneInProcess();
  const ofSize = (size) => nodeApp(ID, { profile: { shortDescription: "x".repeat(size) } });
  let [fits, tooLarge] = [190_000, 200_000];
  while (tooLarge - fits > 1) {
    const size = (fits + tooLarge) >> 1;
    if ((await admin.plan({ app: ofSize(size) })).refusal) tooLarge = size;
    else fits = size;
  }
  await apps.create({ app: ofSize(fits) });
  await apps.create({ app: nodeApp(ID) });
  const { app } = await admin.rollback({ appId: ID, reason: "é".repeat(1000) });
  expect(app.spec.profile.shortDescription).toHaveLength(fits);
  for (const state of [STOPPED, ACTIVE]) await apps.update(inState(state));
});
