import { Code } from "@connectrpc/connect";
import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { nodeApp } from "../support/apps.ts";
import { CALL_GATEWAY, idOf, planesForCalls } from "../support/calls.ts";
import { startCli } from "../support/cli.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";

const [WEB, DB, OTHER] = ["red/dev/web", "red/dev/db", "blue/dev/other"];
const ONE_NAMESPACE = { FLYTE_INTERNAL_APPS_TENANTS_ENABLED: "false" };

/** The calling app and the KService that a call is passed to, or the status that it gets. */
async function outcome(planes, from: string, host: string) {
  const source = from.includes("/") ? { app: idOf(from) } : { address: from };
  const { pass, answer } = await planes.callGate({ method: "GET", url: "/", headers: { host } }, source);
  return answer?.status ?? `${pass.headers["x-forwarded-app"]} > ${pass.upstreamHost.split(".")[0]}`;
}

const eventually = (planes, from, host) => expect.poll(() => outcome(planes, from, host), PATIENCE);
const aliasHosts = (planes) => expect.poll(async () => Object.keys(await planes.aliases()).sort(), PATIENCE);

/** Where Flyte's SDK in a pod of `caller` looks for the app `name`. */
async function sdkHost(planes, caller: string, name: string) {
  const [{ env }] = (await planes.kserviceOf(caller)).spec.template.spec.containers;
  const { value } = env.find((variable) => variable.name === "INTERNAL_APP_ENDPOINT_PATTERN");
  return new URL(value.replace("{app_fqdn}", name)).host;
}

/** A store with apps in the home namespace, as a release without tenants left it. */
async function storeWithOldApps(...keys: string[]) {
  const old = await dataPlaneInProcess({ env: ONE_NAMESPACE });
  for (const key of keys) await old.apps.create({ app: nodeApp(idOf(key)) });
  await old.close();
  return old.store;
}

describe("addresses", () => {
  test("the SDK's pattern and vpc_url name an alias, which goes with its app", async () => {
    const planes = await planesForCalls();
    const web = await planes.deploy(WEB);
    const db = await sdkHost(planes, WEB, "db");
    await eventually(planes, WEB, db).toBe(404);

    expect(await planes.deploy(DB, { ingress: { private: true } })).toBe(db);
    await eventually(planes, WEB, db).toBe(`${WEB} > db-red-dev`);
    await aliasHosts(planes).toEqual([db, web]);
    expect((await planes.aliases())[db]).toMatchObject({
      metadata: { ownerReferences: [{ uid: (await planes.kserviceOf(DB)).metadata.uid }] },
      spec: { type: "ExternalName", externalName: CALL_GATEWAY },
    });

    await planes.apps.delete({ appId: idOf(DB) });
    await aliasHosts(planes).toEqual([web]);
    await eventually(planes, WEB, db).toBe(404);
  });

  test("every host that DNS takes for the alias leads to the app, and Knative's own hosts do not", async () => {
    const planes = await planesForCalls();
    await planes.deploy(WEB);
    const host = await planes.deploy(DB);
    const [, namespace] = host.split(".");
    for (const form of ["db", `DB.${namespace}`, `${host}:80`, `${host}.corp.example.`])
      await eventually(planes, WEB, form).toBe(`${WEB} > db-red-dev`);
    for (const form of [`db-red-dev.${namespace}.svc`, "db.flyte.svc", `db.${namespace}.example.com`, ""])
      expect(await outcome(planes, WEB, form)).toBe(404);
  });

  test.each(["Upper", "n".repeat(63), "api-red-dev", "build-0123456789ab"])("%s can be called", async (name) => {
    const planes = await planesForCalls();
    const web = await planes.deploy(WEB);
    const hosts = [await planes.deploy(`red/dev/${name}`), await sdkHost(planes, WEB, name)];
    const { metadata } = await planes.kserviceOf(`red/dev/${name}`);
    await aliasHosts(planes).toEqual([web, ...hosts].sort());
    for (const host of hosts) {
      expect(host).toMatch(/^[a-z][a-z0-9-]{0,62}\./);
      await eventually(planes, WEB, host).toBe(`${WEB} > ${metadata.name}`);
    }
  });

  test("two tenants' apps whose KServices would share a name are each called by their own", async () => {
    const planes = await planesForCalls();
    const apps = ["team/prod-x/svc", "team-prod/x/svc"];
    const hosts = [await planes.deploy(apps[0]), await planes.deploy(apps[1])];
    await aliasHosts(planes).toEqual(hosts.toSorted());
    for (const [at, app] of apps.entries()) {
      expect(await sdkHost(planes, app, "svc")).toBe(hosts[at]);
      await eventually(planes, app, hosts[at]).toBe(`${app} > ${(await planes.kserviceOf(app)).metadata.name}`);
    }
    expect(await outcome(planes, apps[0], hosts[1])).toBe(404);
  });

  test("a name that Knative comes to need is given up, and its app keeps its own", async () => {
    const planes = await planesForCalls();
    const own = await planes.deploy("red/dev/web-red-dev");
    const shared = await sdkHost(planes, "red/dev/web-red-dev", "web-red-dev");
    await aliasHosts(planes).toEqual([own, shared].sort());
    const web = await planes.deploy(WEB);
    await aliasHosts(planes).toEqual([own, web].sort());
  });

  test("of names that differ only in case, the one in lower case is found by name, and each by its vpc_url", async () => {
    const planes = await planesForCalls();
    await planes.deploy(WEB);
    const hosts = { "red/dev/Db": await planes.deploy("red/dev/Db"), "red/dev/DB": await planes.deploy("red/dev/DB") };
    await eventually(planes, WEB, "db").toBe(404);
    hosts[DB] = await planes.deploy(DB);
    for (const [app, host] of [...Object.entries(hosts), [DB, "db"]])
      await eventually(planes, WEB, host).toBe(`${WEB} > ${(await planes.kserviceOf(app)).metadata.name}`);
  });

  test("an alias that is changed or deleted is mended, and a Service of someone else's is left alone", async () => {
    const planes = await planesForCalls();
    const web = await planes.deploy(WEB);
    const tenant = planes.store.in(web.split(".")[1]);
    await aliasHosts(planes).toEqual([web]);
    await tenant.patch("coreservices", "web", { spec: { externalName: "elsewhere.example" } });
    await expect.poll(async () => (await planes.aliases())[web].spec.externalName, PATIENCE).toBe(CALL_GATEWAY);
    await tenant.delete("coreservices", "web");
    await aliasHosts(planes).toEqual([web]);

    const theirs = await tenant.create("coreservices", { metadata: { name: "db" }, spec: { type: "ClusterIP" } });
    await planes.deploy(DB);
    await expect.poll(() => planes.logLines.join(), PATIENCE).toContain("a Service that is not ours has an app's name");
    expect(await tenant.get("coreservices", "db")).toEqual(theirs);
  });

  test("an app in the home namespace gets an alias once its tenant has a namespace, and loses it when deleted", async () => {
    const planes = await planesForCalls({ store: await storeWithOldApps(DB, OTHER) });
    expect((await planes.get(idOf(DB))).status.ingress.vpcUrl).toBe("http://db-red-dev.flyte.svc");
    const web = await planes.deploy(WEB);
    const db = await sdkHost(planes, WEB, "db");
    await aliasHosts(planes).toEqual([db, web]);
    await eventually(planes, WEB, db).toBe(`${WEB} > db-red-dev`);
    await planes.apps.delete({ appId: idOf(DB) });
    await aliasHosts(planes).toEqual([web]);
  });

  test("an app in the home namespace calls through the gateway once it is restarted", async () => {
    const planes = await planesForCalls({ store: await storeWithOldApps(WEB, DB) });
    expect(await sdkHost(planes, WEB, "db")).toBe("db-red-dev.flyte.svc");
    await planes.admin.restart({ appId: idOf(WEB) });
    const db = await sdkHost(planes, WEB, "db");
    await aliasHosts(planes).toContain(db);
    await planes.addPod(WEB, "10.0.0.1");
    await eventually(planes, "10.0.0.1", db).toBe(`${WEB} > db-red-dev`);
  });

  test("an app that moves keeps its alias and its callers, and its old pods are still that app", async () => {
    const planes = await planesForCalls({ store: await storeWithOldApps(DB) });
    const web = await planes.deploy(WEB);
    const db = await sdkHost(planes, WEB, "db");
    await planes.addPod(DB, "10.0.0.1");
    await planes.tenants.changeCallers({ appId: idOf(DB), add: [idOf(OTHER)] });
    await aliasHosts(planes).toEqual([db, web]);
    const { uid } = (await planes.aliases())[db].metadata;

    await planes.tenants.moveApp({ appId: idOf(DB) });
    const owned = { uid, ownerReferences: [{ name: "db-red-dev" }] };
    await expect.poll(async () => (await planes.aliases())[db].metadata, PATIENCE).toMatchObject(owned);
    expect((await planes.get(idOf(DB))).status.ingress.vpcUrl).toBe(`http://${db}`);
    expect(await planes.callersOf(DB)).toEqual([OTHER]);
    expect(await outcome(planes, "10.0.0.1", web)).toBe(`${DB} > web-red-dev`);
  });

  test("when a tenant gets another namespace, pods in the earlier one still reach its apps, new ones too", async () => {
    const before = await planesForCalls();
    const web = await before.deploy(WEB);
    await aliasHosts(before).toEqual([web]);
    await before.close();
    const env = { FLYTE_INTERNAL_APPS_TENANTS_OVERRIDES: '{"red/dev": {"namespace": "own"}}' };
    const planes = await planesForCalls({ store: before.store, env });
    expect(await planes.deploy(DB)).toBe("db.own.svc");
    const db = await sdkHost(planes, WEB, "db");
    await aliasHosts(planes).toEqual([db, "db.own.svc", web, "web.own.svc"]);
    await eventually(planes, WEB, db).toBe(`${WEB} > db-red-dev`);
    await eventually(planes, DB, "web.own.svc").toBe(`${DB} > web-red-dev`);
  });

  test("one namespace keeps Knative's addresses, and has no aliases and no callers", async () => {
    const planes = await planesForCalls({ env: ONE_NAMESPACE });
    expect(await planes.deploy(WEB)).toBe("web-red-dev.flyte.svc");
    expect(await sdkHost(planes, WEB, "db")).toBe("db-red-dev.flyte.svc");
    expect(await planes.tenants.getCallers({ appId: idOf(WEB) })).toMatchObject({ callers: [], url: "" });
    await expect(planes.tenants.changeCallers({ appId: idOf(WEB), add: [idOf(OTHER)] })).rejects.toThrow(
      "tenants are off",
    );
    expect(await outcome(planes, WEB, "web")).toBe(404);
    expect(await planes.aliases()).toEqual({});
  });
});

describe("who is calling", () => {
  async function twoTenants(options = {}) {
    const planes = await planesForCalls(options);
    for (const app of [WEB, OTHER]) await planes.deploy(app);
    return { planes, db: await planes.deploy(DB) };
  }

  /** Moves the clock by which the planes tell how old their news is. */
  function skipAhead(ms: number) {
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + ms);
    onTestFinished(() => clock.mockRestore());
  }

  test("a new pod's call is held until its address is known", async () => {
    const { planes, db } = await twoTenants();
    const early = outcome(planes, "10.0.0.1", db);
    await planes.addPod(WEB, "10.0.0.1");
    expect(await early).toBe(`${WEB} > db-red-dev`);
  });

  test("an address that nobody has is refused, and holds only so many calls", async () => {
    const { planes, db } = await twoTenants();
    const statuses = await Promise.all(Array.from({ length: 65 }, () => outcome(planes, "10.0.0.1", db)));
    expect(statuses.sort()).toEqual([...Array(64).fill(403), 503]);
  });

  test("an address that goes to another tenant's pod takes no rights along", async () => {
    const { planes, db } = await twoTenants();
    const setStatus = await planes.addPod(WEB, "10.0.0.1");
    await eventually(planes, "10.0.0.1", db).toBe(`${WEB} > db-red-dev`);
    await planes.addPod(OTHER, "10.0.0.1");
    await eventually(planes, "10.0.0.1", db).toBe(403);
    await setStatus({ phase: "Failed" });
    await eventually(planes, "10.0.0.1", db).toBe(404);
    expect(await outcome(planes, "10.0.0.1", "other")).toBe(`${OTHER} > other-blue-dev`);
  });

  test("a control plane that is cut off soon refuses, and forgets the pods that ended meanwhile", async () => {
    const { planes, db } = await twoTenants();
    const setStatus = await planes.addPod(WEB, "10.0.0.1");
    await eventually(planes, "10.0.0.1", db).toBe(`${WEB} > db-red-dev`);
    planes.setCutOff(true);
    expect(await outcome(planes, "10.0.0.1", db)).toBe(`${WEB} > db-red-dev`);
    skipAhead(21_000);
    expect(await outcome(planes, "10.0.0.1", db)).toBe(503);
    await setStatus({ phase: "Failed" });
    planes.setCutOff(false);
    await eventually(planes, "10.0.0.1", db).toBe(403);
  });

  test("so does one whose data plane hears nothing of pods", async () => {
    let isDeaf = false;
    async function* watch(resource, ...rest) {
      for await (const event of this.watch(resource, ...rest)) {
        if (isDeaf && resource === "pods") throw new Error("no route to the API server");
        yield event;
      }
    }
    const { planes, db } = await twoTenants({ overrides: { watch } });
    await planes.addPod(WEB, "10.0.0.1");
    await eventually(planes, "10.0.0.1", db).toBe(`${WEB} > db-red-dev`);
    isDeaf = true;
    skipAhead(21_000);
    await eventually(planes, "10.0.0.1", db).toBe(503);
  });

  test("a pod's address reaches the feed, and is no change to its app", async () => {
    const { planes } = await twoTenants();
    const setStatus = await planes.addPod(WEB, "10.0.0.1");
    await eventually(planes, "10.0.0.1", "db").toBe(`${WEB} > db-red-dev`);
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const feed = planes.feed.follow({}, { signal: stop.signal })[Symbol.asyncIterator]();
    expect((await feed.next()).value.addresses).toMatchObject([{ address: "10.0.0.1", app: WEB }]);
    await setStatus({ podIPs: [{ ip: "10.0.0.2" }] });
    let message = { entries: [], addresses: [] };
    while (message.entries.length + message.addresses.length === 0) message = (await feed.next()).value;
    expect(message).toMatchObject({
      entries: [],
      addresses: [
        { address: "10.0.0.1", app: "" },
        { address: "10.0.0.2", app: WEB },
      ],
    });
  });
});

describe("callers of other tenants", () => {
  const change = (planes, { add = [], remove = [] }, app = DB) =>
    planes.tenants.changeCallers({ appId: idOf(app), add: add.map(idOf), remove: remove.map(idOf) });

  test("only the named app is admitted, through deploys and stops, until it is removed for good", async () => {
    const planes = await planesForCalls();
    const others = ["blue/dev/second", "blue/prod/other", "red/prod/db"];
    for (const app of others) await planes.deploy(app);
    const [db, other] = [await planes.deploy(DB), await planes.deploy(OTHER)];
    await eventually(planes, DB, db).toBe(`${DB} > db-red-dev`);
    await eventually(planes, OTHER, db).toBe(404);

    expect((await change(planes, { add: [OTHER] })).url).toBe(`http://${db}`);
    await eventually(planes, OTHER, db).toBe(`${OTHER} > db-red-dev`);
    for (const app of others) expect(await outcome(planes, app, db)).toBe(404);
    expect(await outcome(planes, DB, other)).toBe(404);
    expect((await planes.get(idOf(DB))).metadata.revision).toBe(1n);

    await planes.apps.update({ app: nodeApp(idOf(DB), { version: "2", desiredState: Spec_DesiredState.STOPPED }) });
    await eventually(planes, OTHER, db).toBe(404);
    await planes.apps.update({ app: nodeApp(idOf(DB), { version: "3", desiredState: Spec_DesiredState.ACTIVE }) });
    await eventually(planes, OTHER, db).toBe(`${OTHER} > db-red-dev`);

    await change(planes, { remove: [OTHER] });
    await eventually(planes, OTHER, db).toBe(404);
    await planes.admin.rollback({ appId: idOf(DB), revision: 1n });
    expect(await planes.callersOf(DB)).toEqual([]);
  });

  test("an app that is not there is admitted like one that is", async () => {
    const planes = await planesForCalls();
    const db = await planes.deploy(DB);
    const before = await change(planes, { add: [OTHER] });
    await planes.deploy(OTHER);
    expect(await change(planes, { add: [OTHER] })).toEqual(before);
    await eventually(planes, OTHER, db).toBe(`${OTHER} > db-red-dev`);
  });

  test("a damaged list admits nobody, and can be set again", async () => {
    const planes = await planesForCalls();
    const db = await planes.deploy(DB);
    const annotations = { "flyte.org/app-callers": `["${OTHER}", "*"]` };
    await planes.store.in(db.split(".")[1]).patch("services", "db-red-dev", { metadata: { annotations } });
    await planes.deploy(OTHER);
    await eventually(planes, OTHER, "other").toBe(`${OTHER} > other-blue-dev`);
    expect(await outcome(planes, OTHER, db)).toBe(404);
    await change(planes, { add: ["blue/dev/second"] });
    expect(await planes.callersOf(DB)).toEqual(["blue/dev/second"]);
  });

  test.each([
    [{ add: [WEB] }, DB, Code.InvalidArgument, "add[0]: is in the app's own project and domain"],
    [{ add: ["blue/dev/*"] }, DB, Code.InvalidArgument, "add[0].name: must be"],
    [{ remove: [OTHER, "blue//x"] }, DB, Code.InvalidArgument, "remove[1].domain: is required"],
    [{ add: [OTHER], remove: [OTHER] }, DB, Code.InvalidArgument, "is also to be removed"],
    [{ add: Array.from({ length: 51 }, (_, at) => `blue/dev/a${at}`) }, DB, Code.FailedPrecondition, "at most 50"],
    [{ add: [OTHER] }, "red/dev/missing", Code.NotFound, "red/dev/missing"],
    [{ add: [OTHER] }, "green/dev/old", Code.FailedPrecondition, "flyte-apps move green/dev/old"],
  ])("bad request %# is refused with its cause", async (request, app, code, message) => {
    const planes = await planesForCalls({ store: await storeWithOldApps("green/dev/old") });
    await planes.deploy(DB);
    await expect(change(planes, request, app)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
    expect(await planes.callersOf(DB)).toEqual([]);
  });

  test("flyte-apps callers shows and changes the list", async () => {
    const planes = await planesForCalls();
    const db = await planes.deploy(DB);
    const run = (...args) => startCli(planes.url, ["callers", "db", ...args]).done;
    expect(await run()).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("No other app can") });
    expect(await run("--add", OTHER, "--add", "a/b/c")).toMatchObject({ code: 0, stdout: `a/b/c\n${OTHER}\n` });
    const { stdout } = await run("--remove", "a/b/c", "-o", "json");
    expect(JSON.parse(stdout)).toEqual({ url: `http://${db}`, callers: [idOf(OTHER)] });
    expect((await run("--add", "other")).stderr).toContain('--add takes project/domain/name, not "other"');
  });
});
