import { ClusterError } from "@flyte-apps/kube";
import { createLogger } from "@flyte-apps/server";
import { expect, test, vi } from "vitest";
import { GatewayCounts } from "../../packages/data-plane/src/figures/gateway-counts.ts";
import { newStore } from "../support/in-process.ts";

async function replicas(count: number) {
  const store = newStore();
  const template = { spec: { containers: [{ image: "app" }] } };
  const service = await store.create("services", { metadata: { name: "web" }, spec: { template } });
  const serviceOf = (revision) => (revision.startsWith("web-") ? service : undefined);
  const all = Array.from({ length: count }, () => new GatewayCounts(store, serviceOf, createLogger("silent")));
  return { store, all, objects: async () => (await store.list("controllerrevisions", {})).items };
}

function answer(replica, revision, status, beganAt = Date.now()) {
  const request = { revision, beganAt, isStream: false };
  replica.count(request);
  replica.count({ ...request, end: { status, durationMs: 5 } });
}

async function figuresAt(replica, revision) {
  const end = Date.now();
  return (await replica.source(revision, { windowMs: 600_000, start: end, end, stepMs: 1000 })).get(end);
}

test("replicas that store at the same moment lose nothing, and all read the same", async () => {
  const { all, objects } = await replicas(3);
  for (let round = 0; round < 2; round++) {
    for (const replica of all) for (const status of [200, 500]) answer(replica, "web-00002", status);
    for (const _ of all) await Promise.all(all.map((replica) => replica.store()));
  }
  for (const replica of all) expect(await figuresAt(replica, "web-00002")).toMatchObject({ requests: 12, errors: 6 });
  expect(await objects()).toHaveLength(1);
});

test("a write whose answer was lost is not counted twice", async () => {
  const { store, all } = await replicas(1);
  const create = store.create.bind(store);
  vi.spyOn(store, "create").mockImplementationOnce(async (...args) => {
    await create(...args);
    throw new ClusterError(0, "no answer");
  });
  answer(all[0], "web-00002", 200);
  await all[0].store();
  await all[0].store();
  expect(await figuresAt(all[0], "web-00002")).toMatchObject({ requests: 1 });
});

test("an app keeps its last canary's counts until it is deleted, and an idle or unknown one costs no write", async () => {
  const { store, all, objects } = await replicas(1);
  const [replica] = all;
  answer(replica, "web-00002", 200, Date.now() - 60_000);
  for (const revision of ["web-00001", "web-00003", "stranger-00001"]) answer(replica, revision, 200);
  await replica.store();
  const stored = await objects();
  expect(stored).toHaveLength(1);
  const kept = await Promise.all([1, 2, 3].map((number) => figuresAt(replica, `web-0000${number}`)));
  expect(kept.map((figures) => figures?.requests)).toEqual([1, undefined, 1]);
  await replica.store();
  expect(await objects()).toEqual(stored);
  await store.delete("services", "web");
  expect(await objects()).toEqual([]);
});
