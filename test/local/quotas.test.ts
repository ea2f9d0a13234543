import { fromJson } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { ALL_NAMESPACES, ClusterError } from "@flyte-apps/kube";
import { knativeAdmission, MemoryCluster, startLocalCluster } from "@flyte-apps/local-cluster";
import { createLogger } from "@flyte-apps/server";
import { AppSchema, Move_Phase, Spec_DesiredState, stateOf, TenantService, verdictOf } from "@flyte-apps/shared/api";
import { describe, expect, onTestFinished, test } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { scratchFolder } from "../support/servers.ts";

const idOf = (name, domain = "dev") => ({ project: "team", domain, name });
const REPLACE = { replace: true };
const ONE_NAMESPACE = { FLYTE_INTERNAL_APPS_TENANTS_ENABLED: "false" };

/** Knative's sidecar adds 25m to the `cpu` of each replica. */
function appOf(name, { cpu = "975m", gpus = 0, min = 1, max = 0, domain = "dev", ...spec } = {}) {
  const app = nodeApp(idOf(name, domain), { autoscaling: { replicas: { min, max } }, ...spec });
  const requests = [{ name: "CPU", value: cpu }, ...(gpus ? [{ name: "GPU", value: String(gpus) }] : [])];
  const { spec: sized } = fromJson(AppSchema, { spec: { container: { resources: { requests } } } });
  app.spec.appPayload.value.resources = sized.appPayload.value.resources;
  return app;
}

async function planeWith(quota, { env = {}, ...options } = {}) {
  const limits = Object.entries(quota).map(([name, limit]) => [
    `FLYTE_INTERNAL_APPS_TENANTS_QUOTA_${name.toUpperCase()}`,
    String(limit),
  ]);
  const plane = await dataPlaneInProcess({ ...options, env: { ...Object.fromEntries(limits), ...env } });
  const tenants = createClient(TenantService, plane.transport);
  const setState = (name, desiredState) =>
    plane.apps.update({ app: { metadata: { id: idOf(name) }, spec: { desiredState } } });
  const told = async (name) => {
    const app = await plane.get(idOf(name));
    return `${stateOf(app)}: ${verdictOf(app).message}`;
  };
  return {
    ...plane,
    tenants,
    deploy: (name, options?, rollout?) => plane.admin.deploy({ app: appOf(name, options), rollout }),
    stop: (name) => setState(name, Spec_DesiredState.STOPPED),
    start: (name) => setState(name, Spec_DesiredState.ACTIVE),
    says: (name, words) => expect.poll(() => told(name), PATIENCE).toMatch(words),
    async usage(resource) {
      const [{ usage }] = (await tenants.listTenants({ project: "team", domain: "dev" })).tenants;
      const { used, reserved, limit } = usage.find((it) => it.resource === resource);
      return { used, reserved, limit };
    },
  };
}

describe("a deploy", () => {
  test("that can never fit is refused with what is used and what is left, and nothing is written", async () => {
    const { deploy, admin, writes } = await planeWith({ cpu: 4 });
    await deploy("first", { min: 3 });
    writes.length = 0;
    const message =
      "the quota of team/dev has no room for second. CPU: needs 2 for 2 replicas; 3 of 4 used (3 by other apps' " +
      "minimum replicas), 1 left. Ask for less, stop or shrink another app, or have the quota raised";
    await expect(deploy("second", { min: 2 })).rejects.toThrow(`[failed_precondition] ${message}`);
    expect((await admin.plan({ app: appOf("second", { min: 2 }) })).refusal).toMatchObject({ message });
    expect(writes).toEqual([]);
    await deploy("second");
    await deploy("second", { domain: "prod", min: 4 });
  });

  test("that scales to zero reserves nothing, but one replica of it must fit", async () => {
    const { deploy, usage } = await planeWith({ gpus: 2 });
    for (const name of ["one", "two", "three"]) await deploy(name, { gpus: 2, min: 0, max: 10 });
    expect(await usage("gpus")).toEqual({ used: 0, reserved: 0, limit: 2 });
    await expect(deploy("big", { gpus: 3, min: 0 })).rejects.toThrow(
      "GPUs: needs 3 for 1 replica; 0 of 2 used, 2 left",
    );
  });

  test("is refused for each resource that it lacks, and a quota of 0 is no room", async () => {
    const { deploy } = await planeWith({ cpu: "500m", memory: "200Mi", gpus: 0 });
    await expect(deploy("web", { gpus: 1 })).rejects.toThrow(/CPU: needs 1 .* Memory: needs 256Mi .* GPUs: needs 1 /);
  });

  test("of a stopped app needs no room, its start does, and a stop makes some", async () => {
    const { deploy, start, stop, usage } = await planeWith({ cpu: 1 });
    await deploy("first");
    await deploy("second", { desiredState: Spec_DesiredState.STOPPED });
    await expect(start("second")).rejects.toThrow("1 of 1 used");
    await stop("first");
    await start("second");
    expect([await usage("cpu"), await usage("apps")]).toEqual([
      { used: 1, reserved: 1, limit: 1 },
      { used: 2, reserved: 2, limit: undefined },
    ]);
  });

  test("takes the room that a stop through another replica has just made", async () => {
    const store = newStore();
    const first = await planeWith({ cpu: 1 }, { store });
    await first.deploy("old");
    const deaf = async function* (_resource, _selector, _version, signal) {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    };
    const behind = await planeWith({ cpu: 1 }, { store, overrides: { watch: deaf } });
    await first.stop("old");
    expect((await behind.admin.plan({ app: appOf("new") })).refusal).toBeUndefined();
  });
});

test("over its quota, a tenant can still shrink, edit, stop and delete, but not grow", async () => {
  const store = newStore();
  const roomy = await planeWith({}, { store });
  for (const name of ["one", "two", "three"]) await roomy.deploy(name, { min: 3, max: 5 });
  await roomy.close();
  const { deploy, stop, apps, usage } = await planeWith({ cpu: 2, apps: 1 }, { store });
  expect(await usage("cpu")).toEqual({ used: 9, reserved: 9, limit: 2 });
  await deploy("one", { min: 3, max: 5, profile: { shortDescription: "only words" } });
  await deploy("one", { min: 3, max: 4 });
  await deploy("one", { min: 2, max: 4 });
  await deploy("one", { min: 2, max: 4, cpu: "475m" });
  await expect(deploy("one", { min: 3, max: 3, cpu: "475m" })).rejects.toThrow("6 of 2 used");
  await stop("two");
  await apps.delete({ appId: idOf("three") });
  expect(await usage("cpu")).toEqual({ used: 1, reserved: 1, limit: 2 });
});

describe("apps in the home namespace", () => {
  test("count for their tenant, and can be updated at the same size whatever it uses", async () => {
    const store = newStore();
    const earlier = await planeWith({}, { store, env: ONE_NAMESPACE });
    await earlier.deploy("old", { min: 3 });
    await earlier.close();
    const { deploy, usage } = await planeWith({ cpu: 2, apps: 2 }, { store });
    expect([(await usage("cpu")).used, (await usage("apps")).used]).toEqual([3, 1]);
    await deploy("old", { min: 3, version: "2" });
    await expect(deploy("old", { min: 4 })).rejects.toThrow("CPU: needs 4 for 4 replicas");
    await expect(deploy("new")).rejects.toThrow("3 of 2 used");
  });

  test("are held to the quota in one-namespace mode too", async () => {
    const { deploy } = await planeWith({ cpu: 2, apps: 2 }, { env: ONE_NAMESPACE });
    await deploy("one");
    await expect(deploy("two", { min: 2 })).rejects.toThrow("1 left");
    await deploy("two");
    await expect(deploy("three", { min: 0 })).rejects.toThrow("Apps: 2 of 2 used, 0 left");
  });
});

describe("the number of apps", () => {
  const STOPPED = { desiredState: Spec_DesiredState.STOPPED };
  const everywhere = async (store, resource) => (await store.in(ALL_NAMESPACES).list(resource, {})).items;

  test("holds against creates at the same time on three replicas", async () => {
    const store = newStore();
    // Each create is slow, so that all have counted before any is stored.
    async function create(resource, ...rest) {
      if (resource === "services") await new Promise((resolve) => setTimeout(resolve, 50));
      return this.create(resource, ...rest);
    }
    const planes = await Promise.all([1, 2, 3].map(() => planeWith({ apps: 4 }, { store, overrides: { create } })));
    const creates = Array.from({ length: 12 }, (_, at) => planes[at % 3].deploy(`app-${at}`, STOPPED));
    const refusals = (await Promise.allSettled(creates)).flatMap(({ reason }) => reason?.rawMessage ?? []);
    expect(refusals).toEqual(Array(8).fill(expect.stringContaining("Apps: 4 of 4 used, 0 left")));
    expect(await everywhere(store, "services")).toHaveLength(4);
    expect(await everywhere(store, "leases")).toEqual([]);
  });

  test("refuses no update, and has a place again as soon as an app is deleted", async () => {
    const { deploy, apps, admin } = await planeWith({ apps: 1 });
    await deploy("one", STOPPED);
    await deploy("one", { version: "2" });
    expect((await admin.plan({ app: appOf("two") })).refusal?.message).toContain("Stopped apps count");
    await deploy("two", { domain: "prod" });
    await apps.delete({ appId: idOf("one") });
    await deploy("two");
  });

  test("keeps one place for a create that died, which its retry can take", async () => {
    const store = newStore();
    const create = function (resource, ...rest) {
      return resource === "services" ? Promise.reject(new ClusterError(0, "gone")) : this.create(resource, ...rest);
    };
    const dying = await planeWith({ apps: 2 }, { store, overrides: { create, delete: async () => {} } });
    await expect(dying.deploy("one", STOPPED)).rejects.toThrow("[unavailable]");
    const { deploy } = await planeWith({ apps: 2 }, { store });
    await deploy("two", STOPPED);
    await expect(deploy("three", STOPPED)).rejects.toThrow("another deploy is taking the last place");
    await deploy("one", STOPPED);
  });
});

test("a quota that is full now fails no dry run, though Knative tries a pod in each", async () => {
  const stock = knativeAdmission({ allowZeroInitialScale: true });
  let cause = "exceeded quota: flyte-apps, requested: requests.cpu=1, used: requests.cpu=1, limited: requests.cpu=1";
  const admit = (service, previous, options) => {
    const admitted = stock(service, previous, options);
    if (!options?.dryRun) return admitted;
    throw new ClusterError(400, `dry run failed with pods "dry-run-validation" is forbidden: ${cause}: spec.template`);
  };
  const { deploy, admin } = await planeWith({ cpu: 1 }, { store: new MemoryCluster({ namespace: "flyte", admit }) });
  await deploy("web");
  const plan = () => admin.plan({ app: appOf("web", { version: "2" }), rollout: REPLACE });
  expect(await plan()).toMatchObject({ rollsPods: true, kservice: { kind: "Service" } });
  expect((await plan()).refusal).toBeUndefined();
  cause = 'violates PodSecurity "restricted:latest"';
  expect((await plan()).refusal?.message).toContain("violates PodSecurity");
});

test("ListTenants asks Kubernetes nothing, and has the tenants that only the settings name", async () => {
  const env = { FLYTE_INTERNAL_APPS_TENANTS_OVERRIDES: "{team/prod: {namespace: ours, quota: {memory: 1Gi}}}" };
  let reads = 0;
  const counted = (method) =>
    function (...args) {
      reads++;
      return this[method](...args);
    };
  const overrides = { get: counted("get"), list: counted("list") };
  const { deploy, tenants, close, store } = await planeWith({ cpu: 4 }, { env });
  await deploy("web");
  await close();
  const reader = await planeWith({ cpu: 4 }, { env, store, overrides });
  const listed = async (request) => (await reader.tenants.listTenants(request)).tenants;
  const [dev, prod] = await listed({ project: "team" });
  expect([dev.namespace, prod.namespace]).toEqual([expect.stringMatching(/^flyte-team-dev-/), "ours"]);
  expect(prod.usage.map(({ resource, limit }) => [resource, limit])).toEqual([
    ["cpu", 4],
    ["memory", 2 ** 30],
    ["gpus", undefined],
    ["apps", undefined],
  ]);
  const before = reads;
  expect(await listed({})).toEqual([dev, prod]);
  expect(await listed({ domain: "prod" })).toEqual([prod]);
  expect(await listed({ project: "tea" })).toEqual([]);
  expect(reads).toBe(before);
  await expect(tenants.listTenants({ project: "team/dev" })).rejects.toThrow("project: must be");
});

describe("with running pods", () => {
  async function devWith(quota, env = {}) {
    const options = { stateDir: scratchFolder(), namespace: "flyte", gatewayPort: 0, logger: createLogger("error") };
    const local = await startLocalCluster(options);
    onTestFinished(local.close);
    return planeWith(quota, { store: local.cluster, env });
  }

  test("an update with no room beside the old pods is pointed to --replace, which works", async () => {
    const { deploy, says, admin, usage } = await devWith({ cpu: "1500m" });
    await deploy("web");
    await says("web", /^Active/);
    const words = "CPU: needs 1 for 1 replica; 1 of 1.5 used (1 by its own old replicas), 0.5 left. Use --replace";
    await expect(deploy("web", { version: "2" })).rejects.toThrow(words);
    await expect(admin.restart({ appId: idOf("web") })).rejects.toThrow(words);
    await expect(deploy("web", { cpu: "2" }, REPLACE)).rejects.toThrow("0 of 1.5 used, 1.5 left. Ask for less");
    await deploy("web", { cpu: "1475m" }, REPLACE);
    await says("web", /Version 2 has all the traffic/);
    await expect.poll(() => usage("cpu"), PATIENCE).toEqual({ used: 1.5, reserved: 1.5, limit: 1.5 });
  });

  test("a trial needs room for both versions, even of an app that scales to zero", async () => {
    const { deploy, says } = await devWith({ gpus: 1 });
    await deploy("llm", { gpus: 1, min: 0 });
    await says("llm", /^Active/);
    await expect(deploy("llm", { gpus: 1, min: 0, version: "2" }, { hold: true })).rejects.toThrow("own old replicas");
    await deploy("llm", { gpus: 1, min: 0, version: "2" });
    await says("llm", /^Pending: Waiting for room in the quota: exceeded quota: .*--replace/);
  });

  test("a held version is reserved beside the one that serves", async () => {
    const { deploy, says, usage } = await devWith({ cpu: 2 });
    await deploy("web");
    await says("web", /^Active/);
    await deploy("web", { version: "2" }, { hold: true });
    await says("web", /is held/);
    expect(await usage("cpu")).toEqual({ used: 2, reserved: 2, limit: 2 });
    await expect(deploy("other")).rejects.toThrow("2 of 2 used");
  });

  test("apps move while the namespace has room, whatever the tenant uses outside it, and count once", async () => {
    const earlier = await devWith({}, ONE_NAMESPACE);
    for (const name of ["one", "two"]) await earlier.deploy(name);
    for (const name of ["one", "two"]) await earlier.says(name, /^Active/);
    await earlier.close();
    const { tenants, usage } = await planeWith({ cpu: "1500m", apps: 1 }, { store: earlier.store });
    const moveOf = async (name) => (await tenants.getMove({ appId: idOf(name) })).move;
    await tenants.moveApp({ appId: idOf("one") });
    await expect.poll(() => moveOf("one"), PATIENCE).toMatchObject({ phase: Move_Phase.DRAINING });
    expect([await usage("cpu"), (await usage("apps")).used]).toEqual([{ used: 3, reserved: 2, limit: 1.5 }, 2]);
    await expect(tenants.moveApp({ appId: idOf("two") })).rejects.toThrow("1 of 1.5 used");
  });

  test("an app that Kubernetes has no quota for says so, and starts when there is room", async () => {
    const { deploy, says, stop, usage } = await devWith({ cpu: 1 });
    await deploy("awake", { min: 0 });
    await says("awake", /^Active: Running/);
    expect(await usage("cpu")).toEqual({ used: 1, reserved: 0, limit: 1 });
    await deploy("second");
    await says(
      "second",
      /^Pending: Waiting for room in the quota: exceeded quota: flyte-apps, requested: requests.cpu=1,/,
    );
    await stop("awake");
    await says("second", /^Active: Running/);
  });
});
