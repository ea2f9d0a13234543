import { Code } from "@connectrpc/connect";
import { Status_DeploymentStatus as Phase, phaseOf, Spec_DesiredState } from "@flyte-apps/shared/api";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { collect } from "../support/client.ts";
import { type Load, startLoad } from "./faults/load.ts";
import { eventually, knativePathOf, type Rig, startRig } from "./faults/rig.ts";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
afterEach(() => rig.mend());
afterAll(() => rig?.close());

const KNATIVE_PATH = knativePathOf("aside");
const UNAVAILABLE = { code: Code.Unavailable };
const idOf = (name: string) => ({ project: "aside", domain: "dev", name });
const stoppedApp = (name: string) => nodeApp(idOf(name), { desiredState: Spec_DesiredState.STOPPED });
const killDataPlanes = () => Promise.all(rig.dataPlanes.map((plane) => plane.stop("SIGKILL")));

function survives(name: string, fault: (load: Load) => Promise<unknown>) {
  test(`survives ${name}`, { timeout: 400_000 }, async ({ annotate }) => {
    await using load = startLoad(rig);
    await load.flows();
    await fault(load);
    await rig.mend();
    await load.flows();
    await load.verify();
    await annotate(JSON.stringify(load.tally));
  });
}

/** Sent by hand, since a client library would enforce the deadline itself. */
async function expectDeadlineHonoured(method: string, request: object) {
  const response = await fetch(`${rig.controlPlanes[0].url}/flyteidl2.app.AppService/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json", "connect-timeout-ms": "200" },
    body: JSON.stringify(request),
  });
  expect(await response.json()).toMatchObject({ code: "deadline_exceeded" });
}

/** Replaces a cached app by an identical one, behind the planes' backs, between `disconnect` and `reconnect`. */
async function recreateUnseen(name: string, disconnect: () => unknown, reconnect: () => unknown) {
  const [path, doomed] = [`${KNATIVE_PATH}/services/${name}-aside-dev`, `${name}-doomed`];
  for (const app of [name, doomed]) await rig.apis[0].apps.create({ app: stoppedApp(app) });
  const { apps, get } = rig.apis[1];
  using watch = collect((options) => apps.watch({ target: { case: "appId", value: idOf(name) } }, options));
  const events = () => watch.messages.map(({ event }) => event.case).filter((kind) => kind !== "updateEvent");
  await eventually(() => expect(events()).toEqual(["createEvent"]));
  await eventually(() => get(idOf(doomed)));

  await disconnect();
  const { metadata, ...rest } = await rig.kube.request("GET", path);
  await rig.kube.request("DELETE", path);
  await rig.kube.request("DELETE", `${KNATIVE_PATH}/services/${doomed}-aside-dev`);
  const copy = { name: metadata.name, labels: metadata.labels, annotations: metadata.annotations };
  await rig.kube.request("POST", `${KNATIVE_PATH}/services`, { ...rest, metadata: copy });
  await reconnect();

  await eventually(() => expect(events()).toEqual(["createEvent", "deleteEvent", "createEvent"]));
  await eventually(() => expect(get(idOf(doomed))).rejects.toMatchObject({ code: Code.NotFound }));
}

survives("kill -9 of each data plane in turn", async (load) => {
  for (const plane of rig.dataPlanes) {
    await plane.stop("SIGKILL");
    await load.flows();
    await plane.start();
  }
});

survives("kill -9 of both data planes between a stop's patch and its sweep", async (load) => {
  const { apps, get } = rig.apis[0];
  const id = idOf("swept");
  const oldRevision = () => rig.kube.request("GET", `${KNATIVE_PATH}/revisions/swept-aside-dev-00001`);
  await apps.create({ app: nodeApp(id) });
  await eventually(async () => expect(phaseOf(await get(id))).toBe(Phase.ACTIVE));
  let sweepsHeld = 0;
  for (const proxy of rig.proxies) {
    proxy.intercept = ({ method, url }) => method === "DELETE" && url.includes("/revisions/swept") && ++sweepsHeld > 0;
  }
  await apps.update({ app: { metadata: { id }, spec: { desiredState: Spec_DesiredState.STOPPED } } });
  await eventually(() => expect(sweepsHeld).toBeGreaterThan(0));
  await killDataPlanes();
  await load.fails();
  await oldRevision();

  await rig.mend();
  await eventually(() => expect(oldRevision()).rejects.toMatchObject({ status: 404 }));
  await eventually(async () => expect((await get(id)).status.currentReplicas).toBe(0));
  expect(phaseOf(await get(id))).toBe(Phase.STOPPED);
});

survives("planes that have not synced, which say Unavailable and never NotFound or nothing", async (load) => {
  const { apps, get } = rig.apis[0];
  await apps.create({ app: stoppedApp("early") });
  await Promise.all([killDataPlanes(), rig.controlPlanes[0].stop("SIGKILL")]);
  load.clients[0].forget();
  // All but the KServices arrive, so the view is partly filled.
  for (const proxy of rig.proxies) proxy.intercept = ({ url }) => /\/services\?.*limit=/.test(url);
  await Promise.all([...rig.dataPlanes, rig.controlPlanes[0]].map((plane) => plane.start({ ready: false })));

  await expect(get(idOf("early"))).rejects.toMatchObject(UNAVAILABLE);
  await expect(apps.list({})).rejects.toMatchObject(UNAVAILABLE);
  await expect(Array.fromAsync(apps.watch({}))).rejects.toMatchObject(UNAVAILABLE);
  for (const { url } of [...rig.dataPlanes, rig.controlPlanes[0]])
    expect((await fetch(`${url}/readyz`)).status).toBe(503);
  for (const { link } of rig.proxies) link.cut();
});

survives("SIGTERM of each data plane in turn", async (load) => {
  for (const plane of rig.dataPlanes) {
    expect(await plane.stop("SIGTERM")).toBe(0);
    await load.flows();
    await plane.start();
  }
});

survives("SIGTERM of each control plane in turn", async (load) => {
  for (const [index, plane] of rig.controlPlanes.entries()) {
    expect(await plane.stop("SIGTERM")).toBe(0);
    load.clients[index].forget();
    await plane.start();
    await load.flows();
  }
});

survives("a restart of the API server", (load) => rig.kube.restartApiServer(load.fails));

survives("a compaction that ends watches with 410, and hides a delete and a create", async () => {
  const before = rig.proxies.map(({ expiredWatches }) => expiredWatches);
  const disconnect = () => rig.proxies.map(({ link }) => link.cut());
  await recreateUnseen("compacted", disconnect, async () => {
    await rig.kube.restartApiServer(rig.kube.compactEtcd);
    await rig.mend();
  });
  for (const [index, proxy] of rig.proxies.entries()) {
    await eventually(() => expect(proxy.expiredWatches).toBeGreaterThan(before[index]));
  }
});

survives("a delete and a create while the control planes are cut off", (load) =>
  recreateUnseen("unseen", rig.balancer.cut, () => load.fails().then(rig.balancer.mend)),
);

survives("stalled connections between the planes", async (load) => {
  rig.balancer.stall();
  await Promise.all([expectDeadlineHonoured("Get", { appId: idOf("uncached") }), expectDeadlineHonoured("List", {})]);
  await load.fails();
});

survives("stalled connections to Kubernetes", async (load) => {
  for (const { link } of rig.proxies) link.stall();
  await expectDeadlineHonoured("Delete", { appId: idOf("missing") });
  await load.fails();
});

survives("one data plane that stays stalled, by moving calls and the feed to the other", async (load) => {
  for (const { link } of rig.proxies) {
    link.stall();
    await load.flows();
    for (const { apps } of rig.apis) {
      const target = { case: "project", value: { name: load.project } } as const;
      await eventually(async () => {
        for await (const { event } of apps.watch({ target })) return expect(event.case).toBe("createEvent");
      });
    }
    link.mend();
  }
});

survives("429, and sends nothing until Retry-After has passed", async (load) => {
  const arrivals = rig.proxies.map((proxy) => {
    const times: number[] = [];
    proxy.intercept = (_, response) => {
      times.push(performance.now());
      response.writeHead(429, { "retry-after": "5" }).end("Too many requests, please try again later.");
      return true;
    };
    return times;
  });
  await load.fails();
  const sinceFirst = () => arrivals.flatMap((times) => times.map((time) => time - times[0]));
  await eventually(() => expect(Math.max(...sinceFirst())).toBeGreaterThan(4900));
  // Earlier ones may have been on their way when the first was refused.
  expect(sinceFirst().filter((ms) => ms > 2500 && ms < 4900)).toEqual([]);
});
