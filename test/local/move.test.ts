import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createApi, setRunning } from "@flyte-apps/client";
import { ALL_NAMESPACES } from "@flyte-apps/kube";
import { Move_Phase as Phase, phaseOf, Status_DeploymentStatus, TenantService } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { DRAIN_MS } from "../../packages/data-plane/src/move/next-step.ts";
import { crashPod, newestPod } from "../support/crashes.ts";
import { dyingWrites } from "../support/dying-writes.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { appOf, ID, movableClock, NAME } from "../support/rollouts.ts";
import { ONE_NAMESPACE } from "../support/tenants.ts";
import { steppedKnative, variableOf } from "./model/stepped-knative.ts";

const withToken = { securityContext: { secrets: [{ key: "token", envVar: "TOKEN", mountRequirement: "ENV_VAR" }] } };

/** An app in the home namespace, with these versions deployed by a data plane that knew no tenants. */
async function oldApp(versions = [appOf("a", withToken), appOf("b", withToken)]) {
  const store = newStore();
  const knatives = new Map([["flyte", steppedKnative(store, NAME)]]);
  const copies = async () => (await store.in(ALL_NAMESPACES).list("services", {})).items;
  const clock = movableClock();
  onTestFinished(() => clock[Symbol.dispose]());
  const until = (check) =>
    vi.waitFor(
      async () => {
        for (const { namespace } of (await copies()).map(({ metadata }) => metadata)) {
          if (!knatives.has(namespace)) knatives.set(namespace, steppedKnative(store.in(namespace), NAME));
          while (await knatives.get(namespace).step());
        }
        return check();
      },
      { timeout: 20_000, interval: 5 },
    );
  const before = await dataPlaneInProcess({ store, env: ONE_NAMESPACE });
  const secretSpec = { value: { case: "stringValue", value: "hunter2" } };
  await before.secrets.createSecret({ id: { ...ID, name: "token" }, secretSpec });
  for (const app of versions) {
    await before.admin.deploy({ app });
    await until(async () => expect(phaseOf(await before.get(ID))).toBe(Status_DeploymentStatus.ACTIVE));
  }
  await before.close();

  async function plane(overrides = {}) {
    const started = await dataPlaneInProcess({ store, overrides });
    const tenants = createClient(TenantService, started.transport);
    const move = async () => (await tenants.getMove({ appId: ID })).move;
    const reaches = (...phases) => until(async () => expect(phases).toContain((await move()).phase));
    return { ...started, tenants, move, reaches, api: createApi(started.transport, 30_000) };
  }

  /** Timers do not move with the clock, so a change to the old KService has the mover look again. */
  async function pass(ms) {
    clock.skip(ms);
    await store.patch("services", NAME, { status: {}, metadata: { annotations: { time: String(Date.now()) } } });
  }
  return { store, copies, until, plane, pass, knatives };
}

test("an app moves with its history, its secret, its images and its identity, and the old one goes last", async () => {
  const { store, copies, until, plane, pass, knatives } = await oldApp();
  const { tenants, admin, feed, get, move, reaches } = await plane();
  const history = async () =>
    (await admin.listVersions({ appId: ID })).versions.map((version) => ({ ...version, knativeRevision: "" }));
  const firstEntry = async () => {
    for await (const { entries } of feed.follow({})) return entries[0];
  };
  const [before, versions, entry] = [await get(ID), await history(), await firstEntry()];
  const { to } = await move();
  expect(await move()).toMatchObject({ phase: Phase.DUE, from: "flyte", leftBehind: [], cause: "" });
  // By now the image's tag means other code.
  knatives.set(to, steppedKnative(store.in(to), NAME));
  knatives.get(to).registry.digest = "sha256:2";

  await tenants.moveApp({ appId: ID });
  await reaches(Phase.DRAINING);
  const after = await get(ID);
  expect(after.status.k8sMetadata.namespace).toBe(to);
  expect(phaseOf(after)).toBe(Status_DeploymentStatus.ACTIVE);
  expect([after.metadata, after.spec]).toEqual([before.metadata, before.spec]);
  for (const time of ["createdAt", "lastUpdatedAt", "lastStartedAt"])
    expect(after.status[time]).toEqual(before.status[time]);
  expect(await history()).toEqual(versions);
  expect((await firstEntry()).uid).toBe(entry.uid);
  const [container] = (await store.in(to).get("services", NAME)).spec.template.spec.containers;
  expect(container.image).toBe("app:1@sha256:1");
  const { name, key } = container.env.find((variable) => variable.name === "TOKEN").valueFrom.secretKeyRef;
  expect(atob((await store.in(to).get("secrets", name)).data[key])).toBe("hunter2");

  expect(await copies()).toHaveLength(2);
  await pass(DRAIN_MS);
  await reaches(Phase.DONE);
  expect((await copies()).map(({ metadata }) => metadata.namespace)).toEqual([to]);
  expect((await store.list("controllerrevisions", {})).items).toEqual([]);
  await admin.rollback({ appId: ID });
  await until(async () => expect(variableOf((await copies())[0].spec.template, "CODE")).toBe("a"));
});

test("an app moves with its crashes and its timeline", async () => {
  const { store, plane, pass } = await oldApp();
  const { tenants, admin, api, reaches, close } = await plane();
  await crashPod(store, (await newestPod(store)).metadata.name);
  const happened = async (admin) => [await admin.listCrashes({ appId: ID }), await admin.getTimeline({ appId: ID })];
  await vi.waitFor(async () => expect((await happened(admin))[0].crashes).toHaveLength(1));
  // Reasons of this length put the first entries into the archive.
  for (const runs of [false, true, false]) await setRunning(api, ID, runs, "x".repeat(1000));
  const before = await happened(admin);
  await tenants.moveApp({ appId: ID });
  await reaches(Phase.DRAINING, Phase.DONE);
  await pass(DRAIN_MS).catch((error) => expect(error.status).toBe(404));
  await reaches(Phase.DONE);
  await close();
  expect(await happened((await plane()).admin)).toEqual(before);
});

test.for(["before", "after"])(
  "a data plane that dies %s any one write leaves one app, and the next ends the move",
  async (when) => {
    for (let fatal = 1, hasDied = true; hasDied; fatal++) {
      const { copies, until, plane, pass } = await oldApp();
      const { fate, overrides } = dyingWrites(when, fatal);
      const first = await plane(overrides);
      await first.tenants.moveApp({ appId: ID }).catch((error) => expect(fate.diedAt, String(error)).not.toBe(""));
      let hasWaited = false;
      await until(async () => {
        const { phase } = await first.move();
        if (phase === Phase.DRAINING && !hasWaited) hasWaited = await pass(DRAIN_MS).then(() => true);
        expect(fate.diedAt !== "" || phase === Phase.DONE).toBe(true);
      });
      await first.close();

      const second = await plane();
      const { apps } = await second.apps.list({});
      expect(apps.map(phaseOf), `write ${fatal}`).toEqual([Status_DeploymentStatus.ACTIVE]);
      await second.tenants.moveApp({ appId: ID });
      await second.reaches(Phase.DRAINING, Phase.DONE);
      await pass(DRAIN_MS).catch(() => {});
      await second.reaches(Phase.DONE);
      expect(await copies()).toHaveLength(1);
      expect((await second.admin.listVersions({ appId: ID })).versions).toHaveLength(2);
      await second.close();
      hasDied = fate.diedAt !== "";
      if (!hasDied) expect(fatal).toBeGreaterThan(8);
    }
  },
);

test("two data planes move an app together", async () => {
  const { copies, plane, pass } = await oldApp();
  const planes = [await plane(), await plane()];
  await Promise.all(planes.map(({ tenants }) => tenants.moveApp({ appId: ID })));
  await planes[0].reaches(Phase.DRAINING);
  await pass(DRAIN_MS);
  await planes[1].reaches(Phase.DONE);
  expect(await copies()).toHaveLength(1);
});

test("a change that comes after the copy was made is in the app that arrives", async () => {
  const { copies, plane } = await oldApp();
  const { tenants, admin, reaches } = await plane();
  await tenants.moveApp({ appId: ID });
  await expect.poll(copies).toHaveLength(2);
  await admin.setRolloutPolicy({ appId: ID, policy: { hold: true } });
  await reaches(Phase.DRAINING);
  expect((await admin.getRollout({ appId: ID })).policy.hold).toBe(true);
});

test("a deploy during a move is kept, and the move says why it gave up", async () => {
  const { copies, until, plane } = await oldApp();
  const { tenants, admin, get, move, reaches } = await plane();
  await tenants.moveApp({ appId: ID });
  await expect.poll(copies).toHaveLength(2);
  await admin.deploy({ app: appOf("c"), rollout: { hold: true } });
  await reaches(Phase.FAILED);
  expect((await move()).cause).toMatch(/Finish the rollout, or roll back/);
  await until(async () => expect(await copies()).toHaveLength(1));
  expect(await get(ID)).toMatchObject({ metadata: { revision: 3n }, status: { k8sMetadata: { namespace: "flyte" } } });
  await expect(tenants.moveApp({ appId: ID })).rejects.toMatchObject({ code: Code.FailedPrecondition });
});

test("an app stays where it is if its copy does not serve, and can move later", async () => {
  const { store, copies, until, plane, pass, knatives } = await oldApp([
    appOf("a", { container: { resources: { limits: [{ name: "GPU", value: "1" }] } } }),
  ]);
  const { tenants, get, move, reaches } = await plane();
  const { to } = await move();
  knatives.set(to, steppedKnative(store.in(to), NAME, { gpus: 0 }));
  await tenants.moveApp({ appId: ID, patience: { seconds: 60n } });
  await until(async () => expect(await knatives.get(to).pods()).toHaveLength(1));
  await pass(61_000);
  await reaches(Phase.FAILED);
  expect((await move()).cause).toMatch(/did not serve in time.*nvidia.com\/gpu/);
  await until(async () => expect(await copies()).toHaveLength(1));
  expect(phaseOf(await get(ID))).toBe(Status_DeploymentStatus.ACTIVE);
  knatives.delete(to);
  await tenants.moveApp({ appId: ID, patience: { seconds: 600n } });
  await reaches(Phase.DRAINING);
});

test("a stopped app moves stopped, and starts in its new namespace", async () => {
  const { until, plane, knatives } = await oldApp();
  const { api, tenants, get, move, reaches } = await plane();
  await setRunning(api, ID, false);
  await tenants.moveApp({ appId: ID });
  await reaches(Phase.DRAINING);
  expect(phaseOf(await get(ID))).toBe(Status_DeploymentStatus.STOPPED);
  await setRunning(api, ID, true);
  await until(async () => expect(phaseOf(await get(ID))).toBe(Status_DeploymentStatus.ACTIVE));
  const pods = await knatives.get((await move()).to).pods();
  expect(pods.flatMap((pod) => variableOf(pod, "CODE") ?? [])).toEqual(["b"]);
});

test.for([Phase.COPYING, Phase.DRAINING])(
  "an app that is deleted in phase %i leaves neither KService",
  async (phase) => {
    const { copies, plane } = await oldApp();
    const { apps, tenants, get, reaches } = await plane();
    await tenants.moveApp({ appId: ID });
    await expect.poll(copies).toHaveLength(2);
    if (phase === Phase.DRAINING) await reaches(phase);
    await apps.delete({ appId: ID });
    await expect(get(ID)).rejects.toMatchObject({ code: Code.NotFound });
    await expect.poll(copies).toEqual([]);
  },
);

test("what would be left behind is named first, and counts no more once it is there", async () => {
  const secrets = [{ group: "database", key: "password", envVar: "PASSWORD", mountRequirement: "ENV_VAR" }];
  const { store, copies, plane } = await oldApp([appOf("a", { securityContext: { secrets } })]);
  const { tenants, move, reaches } = await plane();
  const { to, leftBehind } = await move();
  expect(leftBehind).toEqual(["the Secret database"]);
  const refusal = ConnectError.from(await tenants.moveApp({ appId: ID }).catch((error) => error));
  expect(refusal.rawMessage).toContain(`the Secret database. Provide it in ${to}`);
  expect(await copies()).toHaveLength(1);
  await store.in(to).create("secrets", { metadata: { name: "database" }, data: { password: btoa("x") } });
  await tenants.moveApp({ appId: ID });
  await reaches(Phase.DRAINING);
});
