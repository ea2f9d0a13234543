import { rmSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { PATIENCE, startDev } from "../support/local-plane.ts";
import { ID as id } from "../support/rollouts.ts";
import { inTenant } from "../support/tenants.ts";

const answering = (status, text, port = "process.env.PORT") =>
  nodeApp(id, {
    script: `require("node:http").createServer((_, response) => response.writeHead(${status}).end("${text}")).listen(${port})`,
  });

test("the local cluster's gateway serves a preview, splits a canary's traffic, and gives the figures", async () => {
  const { admin, get, call, told } = await startDev();
  await admin.deploy({ app: answering(200, "old") });
  await expect.poll(async () => phaseOf(await get(id)), PATIENCE).toBe(Phase.ACTIVE);

  const canary = { steps: [25], stepTime: { seconds: 1n }, minRequests: 9 };
  await admin.deploy({ app: answering(500, "new"), rollout: { hold: true, canary } });
  await expect.poll(told, PATIENCE).toMatch(/is held/);
  const { previewUrl } = (await admin.getRollout({ appId: id })).rollout;
  expect([(await call(previewUrl)).body, (await call()).body]).toEqual(["new", "old"]);

  await admin.promote({ appId: id });
  await expect.poll(told, PATIENCE).toMatch(/has 25%/);
  const statuses = await Promise.all(Array.from({ length: 40 }, async () => (await call()).status));
  expect(Math.abs(statuses.filter((status) => status === 500).length - 10)).toBeLessThanOrEqual(1);
  await expect.poll(told, PATIENCE).toMatch(/was taken back.* 100% of its answers were 5xx/);
  await expect.poll(async () => (await get(id)).status.currentReplicas, PATIENCE).toBe(1);
  expect([(await call(previewUrl)).status, (await call()).body]).toEqual([404, "old"]);
});

const RESTARTS = [
  ["its Revisions", () => {}],
  ["none of them, as after a full disk", (stateDir) => rmSync(join(stateDir, "revisions"), { recursive: true })],
];

test.for(RESTARTS)("a preview is held again after a restart of the local cluster with %s", async ([, damage]) => {
  const before = await startDev();
  await before.admin.deploy({ app: answering(200, "old") });
  await expect.poll(before.told, PATIENCE).toMatch(/^Running/);
  await before.admin.deploy({ app: answering(200, "new"), rollout: { hold: true } });
  await expect.poll(before.told, PATIENCE).toMatch(/is held/);
  const { previewUrl } = (await before.admin.getRollout({ appId: id })).rollout;
  await before.close();
  damage(before.stateDir);
  const { told, call } = await startDev(before.stateDir);
  await expect.poll(told, PATIENCE).toMatch(/Version 2 is held/);
  await expect.poll(async () => [(await call()).body, (await call(previewUrl)).body], PATIENCE).toEqual(["old", "new"]);
});

test.for(RESTARTS)(
  "an app whose update failed serves again after a restart of the local cluster with %s",
  async ([, damage]) => {
    const before = await startDev();
    await before.admin.deploy({ app: answering(200, "old") });
    await expect.poll(before.told, PATIENCE).toMatch(/^Running/);
    await before.admin.deploy({ app: nodeApp(id, { script: "process.exit(3)" }) });
    await expect.poll(before.told, PATIENCE).toMatch(/Version 1 still serves/);
    await expect
      .poll(async () => (await inTenant(before.cluster).get("services", "web-p-d")).spec.traffic, PATIENCE)
      .toBeDefined();
    await before.close();
    damage(before.stateDir);
    const { call, get } = await startDev(before.stateDir);
    await expect.poll(async () => (await call()).body, PATIENCE).toBe("old");
    await expect.poll(async () => phaseOf(await get(id)), PATIENCE).toBe(Phase.FAILED);
  },
);

test("a canary of an app that ignores $PORT is taken back, as two cannot share its port", async () => {
  const { admin, call, told } = await startDev();
  const port = await freePort();
  const fixed = (text) => {
    const { $typeName, ...container } = answering(200, text, port).spec.appPayload.value;
    const appPayload = { case: "container", value: { ...container, ports: [{ containerPort: port }] } };
    return { metadata: { id }, spec: { appPayload, autoscaling: { replicas: { min: 1, max: 1 } } } };
  };
  await admin.deploy({ app: fixed("old") });
  await expect.poll(told, PATIENCE).toMatch(/^Running/);
  await admin.deploy({ app: fixed("new"), rollout: { canary: { steps: [10] } } });
  await expect.poll(told, PATIENCE).toMatch(/was taken back.*\$PORT.* Version 1 has all the traffic/);
  expect((await call()).body).toBe("old");
});
