import { setTimeout as sleep } from "node:timers/promises";
import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { PATIENCE, startDev } from "../support/local-plane.ts";
import { ID, NAME } from "../support/rollouts.ts";
import { inTenant } from "../support/tenants.ts";

const appId = ID;
/** It is slow to start, and answers one request at a time with its version and process. */
const script = `
let queue = Promise.resolve();
const server = require("node:http").createServer((_, response) => {
  queue = queue.then(() => new Promise((done) => setTimeout(done, 50))).then(() => response.end(process.env.VERSION + " " + process.pid));
});
setTimeout(() => server.listen(process.env.PORT), 500);`;

test("a canary that would scale to zero between its requests keeps its process, and passes", async () => {
  const { admin, call, told, cluster } = await startDev();
  const autoscaling = { replicas: { min: 0, max: 2 }, scaledownPeriod: { seconds: 6n } };
  await admin.deploy({ app: nodeApp(ID, { script, autoscaling }) });
  await expect.poll(told, PATIENCE).toMatch(/^Running/);
  const canary = { steps: [50], stepTime: { seconds: 1n }, minRequests: 8, maxLatencyRatio: 1000 };
  await admin.deploy({ app: nodeApp(ID, { version: "2", script, autoscaling }), rollout: { canary } });
  await expect.poll(told, PATIENCE).toMatch(/has 50%/);

  const processes = new Set();
  async function callBoth() {
    for (const { body } of [await call(), await call(), await call()]) if (body.startsWith("2 ")) processes.add(body);
  }
  await callBoth();
  await expect.poll(async () => (await admin.getRollout({ appId })).rollout.oldVersion.readyReplicas, PATIENCE).toBe(0);
  await sleep(1000);
  expect((await admin.getRollout({ appId })).rollout.newVersion.readyReplicas).toBe(1);
  await expect.poll(() => callBoth().then(told), PATIENCE).toMatch(/^Running/);
  expect(processes.size).toBe(1);
  // The raised minimum belongs to the trial, so the next version does not inherit it.
  expect((await inTenant(cluster).get("services", NAME)).spec.template.metadata.annotations[KNATIVE.minScale]).toBe(
    "0",
  );
});

test("a held version that is promoted under load has the replicas for that before it gets a request", async () => {
  const { admin, call, told } = await startDev();
  const scalingMetric = { metric: { case: "concurrency", value: { targetValue: 1 } } };
  const autoscaling = { replicas: { min: 1, max: 4 }, scalingMetric };
  await admin.deploy({ app: nodeApp(ID, { script, autoscaling }) });
  await expect.poll(told, PATIENCE).toMatch(/^Running/);

  const readyOf = async (version) => {
    const { versions } = await admin.listVersions({ appId });
    const { knativeRevision } = versions.find(({ revision }) => revision === version);
    const { replicas } = await admin.listReplicas({ appId });
    const isOwn = ({ metadata }) => metadata.id.name.startsWith(knativeRevision);
    return replicas.filter((replica) => isOwn(replica) && replica.status.deploymentStatus === "Running").length;
  };
  const statuses = new Set();
  let readyAtFirstAnswer: Promise<number> | undefined;
  let isLoaded = true;
  const callers = Array.from({ length: 8 }, async () => {
    while (isLoaded) {
      const { status, body } = await call();
      statuses.add(status);
      if (body.startsWith("2 ")) readyAtFirstAnswer ??= readyOf(2n);
    }
  });
  try {
    await expect.poll(() => readyOf(1n), PATIENCE).toBe(4);
    await admin.deploy({ app: nodeApp(ID, { version: "2", script, autoscaling }), rollout: { hold: true } });
    await expect.poll(told, PATIENCE).toMatch(/is held/);
    expect(await readyOf(2n)).toBe(1);
    await admin.promote({ appId });
    await expect.poll(() => readyAtFirstAnswer, PATIENCE).toBeDefined();
  } finally {
    isLoaded = false;
    await Promise.all(callers);
  }
  expect([await readyAtFirstAnswer, [...statuses]]).toEqual([4, [200]]);
});
