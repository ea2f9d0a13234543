import { startLocalCluster } from "@flyte-apps/local-cluster";
import { createLogger } from "@flyte-apps/server";
import { Status_DeploymentStatus as Phase, phaseOf, verdictOf } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { scratchFolder } from "../support/servers.ts";

const id = { project: "p", domain: "d", name: "web" };
const PATIENCE = { timeout: 40_000, interval: 20 };
const answering = (status, text) =>
  nodeApp(id, {
    script: `require("node:http").createServer((_, response) => response.writeHead(${status}).end("${text}")).listen(process.env.PORT)`,
  });

test("the local cluster's gateway serves a preview, splits a canary's traffic, and gives the figures", async () => {
  const options = { stateDir: scratchFolder(), namespace: "flyte", gatewayPort: 0, logger: createLogger("error") };
  const local = await startLocalCluster(options);
  onTestFinished(local.close);
  const env = { FLYTE_INTERNAL_APPS_BASE_DOMAIN: "localhost" };
  const { admin, get } = await dataPlaneInProcess({ store: local.cluster, local: { figures: local.figures }, env });
  const call = (url = "http://web-p-d.localhost") => callApp(url, `127.0.0.1:${local.gatewayPort}`);
  const told = async () => verdictOf(await get(id)).message;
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
