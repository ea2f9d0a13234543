import { setImmediate as nextTurn } from "node:timers/promises";
import { toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { ListVersionsResponseSchema } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { inTenant, ONE_NAMESPACE } from "../support/tenants.ts";

const ID = { project: "p", domain: "d", name: "web" };
const MIB = 1024 * 1024;

/** A data plane whose writes to the history wait for `release`, so a call that returns has not waited for them. */
async function countingPlane(env) {
  const requests: string[] = [];
  let held = Promise.withResolvers<void>();
  const counted = (verb) =>
    async function (resource, ...rest) {
      const { mayLag, signal } = rest.at(-1) ?? {};
      if (resource === "controllerrevisions" && !mayLag && !signal) await held.promise;
      requests.push(`${verb} ${resource}`);
      return this[verb](resource, ...rest);
    };
  const verbs = ["get", "list", "create", "update", "patch", "delete"];
  const overrides = Object.fromEntries(verbs.map((verb) => [verb, counted(verb)]));
  const { apps, get } = await dataPlaneInProcess({ env, overrides });
  // The tenant's first app makes its namespace.
  held.resolve();
  await apps.create({ app: nodeApp({ ...ID, name: "first" }) });
  await get({ ...ID, name: "first" });
  return async (version) => {
    held = Promise.withResolvers();
    requests.length = 0;
    await apps.create({ app: nodeApp(ID, { version: String(version) }) });
    const awaited = requests.splice(0);
    held.resolve();
    await get(ID);
    await nextTurn();
    return { awaited, later: requests.filter((request) => request.endsWith("controllerrevisions")) };
  };
}

const SEARCH = ["list controllerrevisions", "list controllerrevisions"];
const CLAIM = ["create leases", "list leases", "list services", "list services"];

test.for([
  ["one namespace", ONE_NAMESPACE, ["list controllerrevisions", "create services"]],
  ["tenants", {}, [...SEARCH, ...CLAIM, "create services", "delete leases"]],
])("with %s an update and an unchanged deploy each wait for one request", async ([, env, create]) => {
  const deploy = await countingPlane(env);
  const update = { awaited: ["update services"], later: ["create controllerrevisions"] };
  expect(await deploy(1)).toEqual({ awaited: create, later: [] });
  expect(await deploy(1)).toEqual({ awaited: ["get services"], later: [] });
  // The first update saves the version that the create left on the KService alone.
  expect(await deploy(2)).toEqual({
    ...update,
    awaited: ["get services", "create controllerrevisions", "update services"],
  });
  for (let version = 3; version <= 22; version++) expect(await deploy(version)).toEqual(update);
  expect(await deploy(22)).toEqual({ awaited: ["get services"], later: [] });
});

test("a create asks only the API server's memory for a lost history, and checks what it finds there", async () => {
  const store = newStore();
  let lagging = [];
  const asked = [];
  async function list(resource, selector, options) {
    const isOfApp = String(selector.labels?.["serving.knative.dev/service"]).startsWith("web-");
    if (resource !== "controllerrevisions" || !isOfApp) return store.list(resource, selector, options);
    asked.push(options.mayLag ?? false);
    return options.mayLag ? { items: lagging, resourceVersion: "1" } : store.list(resource, selector, options);
  }
  const { apps, get } = await dataPlaneInProcess({ store, env: ONE_NAMESPACE, overrides: { list } });
  await apps.create({ app: nodeApp(ID) });
  expect(asked).toEqual([true]);

  await apps.create({ app: nodeApp(ID, { version: "2" }) });
  await get(ID);
  lagging = (await store.list("controllerrevisions", {})).items;
  expect(lagging).toHaveLength(2);
  await apps.delete({ appId: ID });
  expect((await apps.create({ app: nodeApp(ID) })).app.metadata.revision).toBe(1n);
});

test("creates that come together share their search for lost histories, and each finds only its own", async () => {
  const store = newStore();
  const earlier = await dataPlaneInProcess({ store, env: ONE_NAMESPACE });
  for (const version of ["1", "2"]) await earlier.apps.create({ app: nodeApp(ID, { version }) });
  await earlier.close();
  const records = (await store.list("controllerrevisions", {})).items;
  await store.delete("services", records[0].metadata.ownerReferences[0].name);
  for (const { metadata, ...rest } of records) {
    await store.delete("controllerrevisions", metadata.name);
    await store.create("controllerrevisions", { ...rest, metadata: { name: metadata.name, labels: metadata.labels } });
  }

  const questions = [];
  const stuck = Promise.withResolvers<void>();
  async function list(resource, selector, options) {
    if (options?.mayLag && questions.push(selector) === 1) await stuck.promise;
    return store.list(resource, selector, options);
  }
  const { apps } = await dataPlaneInProcess({ store, env: ONE_NAMESPACE, overrides: { list } });
  const create = async (name) => (await apps.create({ app: nodeApp({ ...ID, name }) })).app.metadata.revision;
  const first = create("first");
  await vi.waitFor(() => expect(questions).toHaveLength(1));
  expect(await Promise.all(["a", "web", "b"].map(create))).toEqual([1n, 3n, 1n]);
  expect(questions.length).toBeLessThan(4);
  stuck.reject(new ClusterError(0, "the connection is dead"));
  await expect(first).rejects.toMatchObject({ code: Code.Unavailable });
});

test("another data plane saves the version that a dead one acknowledged, and drops what that one left", async () => {
  const store = newStore();
  const overrides = { delete: async () => {} };
  const careless = await dataPlaneInProcess({ store, overrides });
  for (let version = 1; version < 40; version++)
    await careless.apps.create({ app: nodeApp(ID, { version: `${version}` }) });
  const labels = { "flyte.org/app-uid": true };
  const recorded = async () => (await inTenant(store).list("controllerrevisions", { labels })).items;
  await inTenant(store).delete(
    "controllerrevisions",
    (await recorded()).find(({ revision }) => revision === 39).metadata.name,
  );

  const { apps, close } = await dataPlaneInProcess({ store });
  await apps.create({ app: nodeApp(ID, { version: "40" }) });
  await close();
  await vi.waitFor(async () =>
    expect((await recorded()).map(({ revision }) => revision)).toEqual(Array.from({ length: 20 }, (_, at) => 21 + at)),
  );
});

test("a data plane that has not yet heard of an app judges a deploy by what is stored", async () => {
  const store = newStore();
  async function* watch(_resource, _selector, _version, signal) {
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    yield* [];
  }
  const behind = await dataPlaneInProcess({ store, overrides: { watch } });
  const { app } = await (await dataPlaneInProcess({ store })).apps.create({ app: nodeApp(ID) });
  const deploy = (version, state) => behind.admin.deploy({ app: nodeApp(ID, { version }), precondition: { state } });
  await expect(deploy("2", { case: "absent", value: true })).rejects.toMatchObject({ code: Code.AlreadyExists });
  const updated = await deploy("2", { case: "lastUpdatedAt", value: app.status.lastUpdatedAt });
  expect(updated.app.metadata.revision).toBe(2n);
});

/** A data plane that has made versions 1 to 3 and then hears of nothing, beside one that does. */
async function deafAndHearing() {
  const store = newStore();
  let isDeaf = false;
  async function* watch(...call) {
    for await (const event of this.watch(...call)) if (!isDeaf) yield event;
  }
  const deaf = await dataPlaneInProcess({ store, overrides: { watch } });
  for (const version of ["1", "2", "3"]) await deaf.apps.create({ app: nodeApp(ID, { version }) });
  await deaf.get(ID);
  isDeaf = true;
  const hearing = await dataPlaneInProcess({ store });
  const history = async () =>
    (await hearing.admin.listVersions({ appId: ID })).versions.map(({ app }) => app.spec.appPayload.value.env[0].value);
  return { deaf, hearing, history };
}

test.for(["3", "4", "5"])("a deploy of %s from an outdated copy is judged by what is stored", async (version) => {
  const { deaf, hearing, history } = await deafAndHearing();
  await hearing.apps.create({ app: nodeApp(ID, { version: "4" }) });
  await deaf.apps.create({ app: nodeApp(ID, { version }) });
  expect(await history()).toEqual([...(version === "4" ? [] : [version]), "4", "3", "2", "1"]);
});

test("a precondition that only an outdated copy fails holds", async () => {
  const { deaf, hearing, history } = await deafAndHearing();
  const { app } = await hearing.apps.create({ app: nodeApp(ID, { version: "4" }) });
  const state = { case: "lastUpdatedAt", value: app.status.lastUpdatedAt };
  await deaf.admin.deploy({ app: nodeApp(ID, { version: "5" }), precondition: { state } });
  expect(await history()).toEqual(["5", "4", "3", "2", "1"]);
});

test.for([
  ["its own", async () => {}],
  [
    "another's",
    async ({ deaf, hearing }) => {
      await hearing.apps.create({ app: nodeApp(ID, { version: "4" }) });
      await deaf.apps.create({ app: nodeApp(ID, { version: "4" }) });
    },
  ],
])("a deploy from the copy of a deleted app, at %s version, brings none of it back", async ([, meanwhile]) => {
  const planes = await deafAndHearing();
  await meanwhile(planes);
  await planes.hearing.apps.delete({ appId: ID });
  const { app } = await planes.deaf.apps.create({ app: nodeApp(ID, { version: "new" }) });
  expect([app.metadata.revision, await planes.history()]).toEqual([1n, ["new"]]);
});

test("a plan of very many changes says how many it leaves out", async () => {
  const { admin } = await dataPlaneInProcess();
  const env = Array.from({ length: 1500 }, (_, at) => ({ key: `K${at}`, value: "v" }));
  const appPayload = { case: "container", value: { image: "app:1", env } };
  const plan = await admin.plan({ app: { metadata: { id: ID }, spec: { appPayload } } });
  expect([plan.changes.length, plan.omittedChanges]).toEqual([1000, 501]);
});

test("twenty versions of the largest size fit in 4 MiB, with the changes that there is room for", async () => {
  const { apps, admin } = await dataPlaneInProcess();
  for (let version = 1; version <= 20; version++) {
    const profile = { shortDescription: String(version % 10).repeat(195_000) };
    await apps.create({ app: nodeApp(ID, { version: String(version), profile }) });
  }
  const answer = await admin.listVersions({ appId: ID });
  expect(toBinary(ListVersionsResponseSchema, answer).length).toBeLessThan(4 * MIB);
  expect(answer.versions.map(({ app }) => app.spec.profile.shortDescription.length)).toEqual(Array(20).fill(195_000));
  expect(answer.versions[0]).toMatchObject({ changes: [{ before: '"19"', after: '"20"' }], omittedChanges: 1 });
});

test("old records go a minute later, and none of a new app that has the name by then", async () => {
  const [old, other] = [await dataPlaneInProcess({ env: ONE_NAMESPACE }), { ...ID, name: "other" }];
  const replica = await dataPlaneInProcess({ store: old.store, env: ONE_NAMESPACE });
  const deploy = async ({ apps }, id, versions) => {
    for (let version = 1; version <= versions; version++)
      await apps.create({ app: nodeApp(id, { version: `${version}` }) });
  };
  const records = async () =>
    (await old.store.list("controllerrevisions", { labels: { "flyte.org/app-uid": true } })).items.length;
  vi.useFakeTimers({ toFake: ["setTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  for (const id of [ID, other]) await deploy(old, id, 25);
  await replica.apps.delete({ appId: ID });
  await deploy(replica, ID, 3);
  await expect.poll(records).toBe(25 + 3);
  await vi.advanceTimersByTimeAsync(60_000);
  await expect.poll(records).toBe(20 + 3);
});

test("a version's record goes only once the timeline's archive has its entry, which then covers later ones", async () => {
  const store = newStore();
  let isArchiveDown = true;
  const archived = [];
  async function create(resource, object, options) {
    if (!object.metadata.name.startsWith("timeline.")) return this.create(resource, object, options);
    if (isArchiveDown) throw new ClusterError(0, "no answer");
    archived.push(object.metadata.name);
    return this.create(resource, object, options);
  }
  async function patch(resource, name, ...rest) {
    if (name.startsWith("timeline.")) archived.push(name);
    return this.patch(resource, name, ...rest);
  }
  let version = 0;
  /** Returns how many records and entries there are, once the data plane has ended and so has pruned. */
  async function deployMore(count) {
    const plane = await dataPlaneInProcess({ store, overrides: { create, patch } });
    for (let left = count; left > 0; left--) await plane.apps.create({ app: nodeApp(ID, { version: `${++version}` }) });
    await plane.close();
    const { items } = await inTenant(store).list("controllerrevisions", { labels: { "flyte.org/app-uid": true } });
    const { entries } = await (await dataPlaneInProcess({ store })).admin.getTimeline({ appId: ID });
    return [items.length, entries.length, archived.length];
  }
  expect(await deployMore(25)).toEqual([25, 25, 0]);
  isArchiveDown = false;
  expect(await deployMore(1)).toEqual([20, 26, 1]);
  expect(await deployMore(20)).toEqual([20, 46, 1]);
  expect(await deployMore(1)).toEqual([20, 47, 2]);
});
