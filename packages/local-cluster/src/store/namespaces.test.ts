import { ALL_NAMESPACES, createNamespace } from "@flyte-apps/kube";
import { expect, onTestFinished, test } from "vitest";
import { kservice } from "../fixtures/harness.ts";
import { ownedBy } from "../knative/manifests.ts";
import { MemoryCluster } from "./memory-cluster.ts";

async function setUp() {
  const home = new MemoryCluster({ namespace: "flyte" });
  const red = home.in("red");
  await createNamespace(red);
  const all = home.in(ALL_NAMESPACES);
  const keys = async (resource, cluster = all, selector = {}) =>
    (await cluster.list(resource, selector)).items.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  return { home, red, all, keys };
}

test("a list or a watch sees its own namespace, or all", async () => {
  const { home, red, all, keys } = await setUp();
  const { resourceVersion } = await all.list("services", {});
  await home.create("services", kservice("b"));
  for (const name of ["b", "a"]) await red.create("services", kservice(name));
  expect(await keys("services")).toEqual(["flyte/b", "red/a", "red/b"]);
  expect(await keys("services", home)).toEqual(["flyte/b"]);
  expect(await keys("services", all, { fields: { "metadata.name": "b" } })).toEqual(["flyte/b", "red/b"]);
  expect(await keys("services", all, { fields: { "metadata.namespace": "red" } })).toEqual(["red/a", "red/b"]);

  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const firstSeenIn = async (cluster) =>
    (await cluster.watch("services", {}, resourceVersion, closing.signal).next()).value.object.metadata.namespace;
  expect([await firstSeenIn(red), await firstSeenIn(all)]).toEqual(["red", "flyte"]);
});

test("namespaces lie in none, and are found by the label of their name", async () => {
  const { red } = await setUp();
  const { items } = await red.list("namespaces", { labels: { "kubernetes.io/metadata.name": "flyte" } });
  expect(items).toMatchObject([{ metadata: { name: "flyte" }, status: { phase: "Active" } }]);
  expect((await red.get("namespaces", "red")).metadata).not.toHaveProperty("namespace");
});

test.for([
  [404, 'namespaces "blue" not found', ({ home }) => home.in("blue").create("services", kservice("a"))],
  [404, "could not find the requested resource", ({ all }) => all.create("services", kservice("a"))],
  [400, "does not match", ({ red }) => red.create("secrets", { metadata: { name: "a", namespace: "flyte" } })],
  [422, "RFC 1123 label", ({ home }) => createNamespace(home.in("a.b"))],
  [403, "may not be deleted", ({ red }) => red.delete("namespaces", "flyte")],
])("a refusal with %i says: %s", async ([status, message, write]) => {
  await expect(write(await setUp())).rejects.toMatchObject({ status, message: expect.stringContaining(message) });
});

test("an owner counts only in its own namespace, and Kubernetes' Service is not taken for Knative's", async () => {
  const { home, red, keys } = await setUp();
  const dependent = (name, resource, owner) => ({ metadata: { name, ownerReferences: [ownedBy(resource, owner)] } });
  const [atHome, inRed] = [await home.create("services", kservice("a")), await red.create("services", kservice("a"))];
  const alias = await red.create("coreservices", { metadata: { name: "alias" }, spec: {} });
  await home.create("secrets", dependent("own", "services", atHome));
  await red.create("secrets", dependent("own", "services", inRed));
  await red.create("secrets", dependent("stray", "services", atHome));
  await red.create("secrets", dependent("aliased", "coreservices", alias));
  await home.delete("services", "a");
  expect(await keys("secrets")).toEqual(["red/aliased", "red/own"]);
});

test("a namespace takes its content with it, and what it owns elsewhere", async () => {
  const { home, red, keys } = await setUp();
  const ownerReferences = [ownedBy("namespaces", await home.get("namespaces", "red"))];
  await home.create("secrets", { metadata: { name: "owned", ownerReferences } });
  await home.create("secrets", { metadata: { name: "kept" } });
  await red.create("secrets", { metadata: { name: "inside" } });
  await red.create("pods", { metadata: { name: "running" }, spec: { nodeName: "local", containers: [] } });
  expect(await keys("secrets")).toHaveLength(3);
  await home.delete("namespaces", "red");
  expect([await keys("secrets"), await keys("pods")]).toEqual([["flyte/kept"], []]);
});
