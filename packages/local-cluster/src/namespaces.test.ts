import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ALL_NAMESPACES, CLUSTER_LOCAL, createNamespace, KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { eventually, gatewayClient, kservice, startCluster } from "./fixtures/harness.ts";

const secret = (value) => ({ metadata: { name: "s" }, data: { k: btoa(value) } });
const SECRET_VARIABLE = { name: "SECRET", valueFrom: { secretKeyRef: { name: "s", key: "k" } } };

test("KServices of one name run side by side, each with its own namespace's Secret, host and log", async () => {
  const { cluster, deploy, ask } = await startCluster();
  const peer = { name: "PEER", value: "http://a.red.svc/x http://a.red.svc:81 http://example.com" };
  for (const namespace of ["flyte", "red"]) {
    await createNamespace(cluster.in(namespace));
    await cluster.in(namespace).create("secrets", secret(namespace));
    await deploy(kservice("a", { env: [SECRET_VARIABLE, peer] }), "True", namespace);
  }
  const { env } = await ask("a");
  expect(env.SECRET).toBe("flyte");
  const [, port] = /^http:\/\/a\.red\.localhost:(\d+)\/x http:\/\/a\.red\.svc:81 http:\/\/example\.com$/.exec(env.PEER);

  const internal = gatewayClient(Number(port));
  for (const host of ["a.red", "a.red.svc", "a.red.svc.cluster.local"]) {
    expect((await internal.ask(host, "/red")).env.SECRET).toBe("red");
  }
  expect((await internal.ask("a.flyte.svc")).env.SECRET).toBe("flyte");
  for (const host of ["a", "a.blue", "a.red.other"]) expect((await internal.call(host)).status).toBe(404);
  const [pod] = (await cluster.in("red").list("pods", {})).items;
  const log = (namespace) => Array.fromAsync(cluster.in(namespace).logs(pod.metadata.name, { container: "app" }));
  await eventually(async () => expect((await log("red")).join("")).toContain("GET /red"));
  await expect(log("flyte")).rejects.toMatchObject({ status: 404 });

  await cluster.patch("services", "a", { metadata: { labels: { [KNATIVE.visibility]: CLUSTER_LOCAL } } });
  await eventually(async () => expect((await ask("a")).env.SECRET).toBe("red"));
  const { pid } = await ask("a");
  await cluster.delete("namespaces", "red");
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"));
  expect((await internal.ask("a.flyte")).env.SECRET).toBe("flyte");
});

test("a pod does not get a Secret of another namespace", async () => {
  const { cluster } = await startCluster();
  const red = cluster.in("red");
  await createNamespace(red);
  await cluster.create("secrets", secret("flyte"));
  await red.create("services", kservice("a", { env: [SECRET_VARIABLE] }));
  await eventually(async () => {
    const [pod] = (await red.list("pods", {})).items;
    expect(pod.status.containerStatuses[0].state.waiting.message).toBe('secret "s" not found');
  });
});

test("namespaces and their content come back after a restart, and a deleted one leaves no file", async () => {
  const first = await startCluster();
  for (const name of ["red", "blue"]) {
    await first.cluster.create("namespaces", { metadata: { name, labels: { team: name } } });
    await first.cluster.in(name).create("secrets", secret(name));
    await first.cluster.in(name).create("resourcequotas", { metadata: { name: "q" }, spec: { hard: { pods: "5" } } });
    await first.deploy(kservice("a", { env: [SECRET_VARIABLE] }), "True", name);
  }
  await first.cluster.delete("namespaces", "blue");
  await first.close();
  expect(readdirSync(first.stateDir, { recursive: true }).filter((file) => file.includes("blue"))).toEqual([]);
  // The release that knew one namespace reads this folder too, and must refuse the file.
  expect(JSON.parse(readFileSync(join(first.stateDir, "services/red_a.json"), "utf8")).format).toBe(2);

  const { cluster, ask } = await startCluster({ stateDir: first.stateDir });
  expect((await cluster.list("namespaces", {})).items).toMatchObject([
    { metadata: { name: "flyte" } },
    { metadata: { name: "red", labels: { team: "red" } }, status: { phase: "Active" } },
  ]);
  expect(await cluster.in("red").get("resourcequotas", "q")).toMatchObject({ spec: { hard: { pods: "5" } } });
  expect((await ask("a")).env.SECRET).toBe("red");
});

test("a file of format 1 opens in the starting namespace, whichever it names", async () => {
  const first = await startCluster();
  await first.close();
  const object = { ...kservice("a"), metadata: { name: "a", namespace: "other", uid: "1", generation: 1 } };
  writeFileSync(join(first.stateDir, "services/a.json"), JSON.stringify({ format: 1, object }));

  const { cluster, settled, stateDir } = await startCluster({ stateDir: first.stateDir });
  await settled("a");
  expect((await cluster.in(ALL_NAMESPACES).list("services", {})).items).toMatchObject([
    { metadata: { namespace: "flyte" } },
  ]);
  await cluster.delete("services", "a");
  expect(readdirSync(join(stateDir, "services"))).toEqual([]);
});

test("a tenant's namespace cannot become the starting one, as two files could then hold one object", async () => {
  const { cluster, close, stateDir } = await startCluster();
  await createNamespace(cluster.in("red"));
  await cluster.in("red").create("secrets", secret("red"));
  await close();
  await expect(startCluster({ stateDir, namespace: "red" })).rejects.toThrow("belongs to a tenant's namespace, red");
});

test("a namespace that cannot be saved is not made", async () => {
  const { cluster, stateDir } = await startCluster();
  rmSync(join(stateDir, "namespaces"), { recursive: true });
  await expect(createNamespace(cluster.in("red"))).rejects.toMatchObject({ status: 500 });
  expect(await cluster.get("namespaces", "red")).toBeUndefined();
});
