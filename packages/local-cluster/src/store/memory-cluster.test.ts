import { expect, onTestFinished, test } from "vitest";
import { kservice } from "../fixtures/harness.ts";
import { MemoryCluster } from "./memory-cluster.ts";

async function setUp(options = {}) {
  const cluster = new MemoryCluster({ namespace: "flyte", ...options });
  const created = await cluster.create("services", kservice("a"));
  const label = (labels, writeOptions?) => cluster.patch("services", "a", { metadata: { labels } }, writeOptions);
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const events = (selector) =>
    cluster.watch("services", selector, created.metadata.resourceVersion, closing.signal)[Symbol.asyncIterator]();
  return { cluster, created, label, events, closing };
}

test("only a changed spec raises the generation, and a write that changes nothing keeps the version", async () => {
  const { cluster, created, label } = await setUp();
  expect(await cluster.update("services", created)).toEqual(created);
  const labelled = await label({ x: "1" });
  expect(labelled.metadata.generation).toBe(1);
  expect(Number(labelled.metadata.resourceVersion)).toBeGreaterThan(Number(created.metadata.resourceVersion));
  const changed = await cluster.patch("services", "a", { spec: { template: { spec: { timeoutSeconds: 5 } } } });
  expect(changed.metadata).toMatchObject({ generation: 2, uid: created.metadata.uid });
});

test("the status and the rest are written apart", async () => {
  const { cluster, created } = await setUp();
  const reported = await cluster.updateStatus("services", { ...created, spec: undefined, status: { url: "u" } });
  expect(reported.spec).toEqual(created.spec);
  expect((await cluster.update("services", { ...reported, status: {} })).status).toEqual({ url: "u" });
});

test("null removes a key, and a dry run stores nothing", async () => {
  const { cluster, label } = await setUp();
  await label({ x: "1", y: "2" });
  expect((await label({ x: null }, { dryRun: true })).metadata.labels).toEqual({ y: "2" });
  await cluster.create("services", kservice("b"), { dryRun: true });
  expect((await cluster.list("services", {})).items).toMatchObject([{ metadata: { labels: { x: "1", y: "2" } } }]);
});

test.for([
  ["a second create", 409, (cluster) => cluster.create("services", kservice("a"))],
  ["an outdated update", 409, (cluster, old) => cluster.update("services", old)],
  ["an outdated status", 409, (cluster, old) => cluster.updateStatus("services", old)],
  ["an outdated patch", 409, (cluster, old) => cluster.patch("services", "a", { metadata: old.metadata })],
  ["a delete with another uid", 409, (cluster) => cluster.delete("services", "a", { uid: "other" })],
  ["an outdated delete", 409, (cluster, old) => cluster.delete("services", "a", old.metadata)],
  ["a patch of a missing object", 404, (cluster) => cluster.patch("services", "b", {})],
  ["a name that is a path", 422, (cluster) => cluster.create("services", kservice("../b"))],
  [
    "large annotations",
    422,
    (cluster) => cluster.patch("services", "a", { metadata: { annotations: { x: "x".repeat(262_144) } } }),
  ],
])("%s gets %i", async ([, status, write]) => {
  const { cluster, created, label } = await setUp();
  await label({ x: "1" });
  await expect(write(cluster, created)).rejects.toMatchObject({ status });
});

test("callers share no object with the store", async () => {
  const { cluster, label, events } = await setUp();
  const handedOut = [
    await label({ x: "1" }),
    await cluster.get("services", "a"),
    (await cluster.list("services", {})).items[0],
    (await events({}).next()).value.object,
  ];
  for (const object of handedOut) object.metadata.labels.x = "changed";
  expect((await cluster.get("services", "a")).metadata.labels).toEqual({ x: "1" });
});

test("a watch sees objects enter and leave its selector, then bookmarks, and ends on abort", async () => {
  const { label, events, closing } = await setUp();
  await label({ x: "1" });
  await label({ y: "1" });
  const left = await label({ x: null });
  const last = await label({ y: "2" });
  const watch = events({ labels: { x: true }, fields: { "metadata.name": "a" } });
  const next = async () => (await watch.next()).value;
  expect([await next(), await next(), await next(), await next()]).toMatchObject([
    { type: "ADDED" },
    { type: "MODIFIED" },
    { type: "DELETED", object: { metadata: { resourceVersion: left.metadata.resourceVersion } } },
    { type: "BOOKMARK", object: { metadata: { resourceVersion: last.metadata.resourceVersion } } },
  ]);
  const pending = watch.next();
  closing.abort();
  expect((await pending).done).toBe(true);
});

test("a watch from before the kept history gets 410", async () => {
  const { label, events } = await setUp({ historyLimit: 2 });
  for (const x of ["1", "2", "3"]) await label({ x });
  await expect(events({}).next()).rejects.toMatchObject({ status: 410 });
});

test("dependents go with their owner, also those that are made too late", async () => {
  const { cluster, created } = await setUp();
  const ownedBy = (name, { apiVersion, kind, metadata }) => ({
    metadata: { name, ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
  });
  await cluster.create("pods", ownedBy("p", await cluster.create("revisions", ownedBy("r", created))));
  await cluster.delete("services", "a");
  await cluster.create("revisions", ownedBy("late", created));
  expect([(await cluster.list("revisions", {})).items, (await cluster.list("pods", {})).items]).toEqual([[], []]);
});
