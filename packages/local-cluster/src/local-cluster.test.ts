import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { KNATIVE } from "@flyte-apps/kube";
import { SetupError } from "@flyte-apps/shared";
import { expect, onTestFinished, test } from "vitest";
import { eventually, gatewayClient, kservice, startCluster, tempDir } from "./fixtures/harness.ts";

/** A killed orphan stays a zombie where nothing collects it, as in many containers. */
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)]).stdout.toString());

test("apps and their history come back after a restart, without their old status", async () => {
  const first = await startCluster();
  const { apiVersion, kind, metadata } = await first.deploy(kservice("a"));
  const ownerReferences = [{ apiVersion, kind, name: "a", uid: metadata.uid }];
  await first.cluster.create("controllerrevisions", {
    metadata: { name: "a-1", ownerReferences },
    revision: 1,
    data: {},
  });
  await first.cluster.patch("services", "a", { metadata: { labels: { written: "while-ready" } } });
  await first.cluster.create("services", kservice("deleted"));
  await first.cluster.delete("services", "deleted");
  await first.close();
  expect(statSync(join(first.stateDir, "services/a.json")).mode & 0o777).toBe(0o600);

  const { cluster, ask } = await startCluster({ stateDir: first.stateDir });
  const { items } = await cluster.list("services", {});
  expect(items).toMatchObject([{ metadata: { uid: metadata.uid } }]);
  expect(items[0].status?.latestReadyRevisionName).toBeUndefined();
  expect(Number(items[0].metadata.resourceVersion)).toBeGreaterThan(Number(metadata.resourceVersion));
  expect(await cluster.get("controllerrevisions", "a-1")).toMatchObject({ revision: 1 });
  expect((await ask("a")).env.K_SERVICE).toBe("a");
});

test.for([
  ['{"format": 1, "obj', "is corrupt"],
  ['{"format": 1}', "is corrupt"],
  ['{"format": 3}', "has format 3"],
])("the state file %s stops start-up and is left alone", async ([content, message]) => {
  const { stateDir, close } = await startCluster();
  await close();
  const file = join(stateDir, "services/a.json");
  writeFileSync(file, content);
  await expect(startCluster({ stateDir })).rejects.toThrow(`${file} ${message}`);
  expect(readFileSync(file, "utf8")).toBe(content);
  rmSync(file);
  await startCluster({ stateDir });
});

test("history outlasts a missing KService file, but not a delete", async () => {
  const first = await startCluster();
  const service = kservice("a", {}, { [KNATIVE.initialScale]: "0" });
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
    ownerReferences: [{ apiVersion, kind, name, uid }],
  });
  const metadata = { name: "a-1", ...ownedBy(await first.deploy(service)) };
  await first.cluster.create("controllerrevisions", { metadata, revision: 1, data: {} });
  await first.close();
  rmSync(join(first.stateDir, "services/a.json"));

  const { cluster, deploy, stateDir } = await startCluster({ stateDir: first.stateDir });
  await cluster.patch("controllerrevisions", "a-1", { metadata: ownedBy(await deploy(service)) });
  expect(readdirSync(join(stateDir, "controllerrevisions"))).toEqual(["a-1.json"]);
  await cluster.delete("services", "a");
  expect(readdirSync(join(stateDir, "controllerrevisions"))).toEqual([]);
});

test("a state folder that cannot be written gets a set-up error", async () => {
  const stateDir = join(tempDir(), "file");
  writeFileSync(stateDir, "");
  const starting = startCluster({ stateDir });
  await expect(starting).rejects.toThrow(SetupError);
  await expect(starting).rejects.toThrow(`Cannot write to the state folder ${stateDir}`);
});

test("a write that cannot be saved fails and changes nothing", async () => {
  const { cluster, stateDir } = await startCluster();
  rmSync(join(stateDir, "services"), { recursive: true });
  await expect(cluster.create("services", kservice("a"))).rejects.toMatchObject({ status: 500 });
  expect(await cluster.get("services", "a")).toBeUndefined();
});

test("no descendant or temporary file outlives a close or a kill -9, and the folder is held only by a live cluster", async () => {
  const { stateDir, deploy, ask, close } = await startCluster();
  await deploy(kservice("a"));
  const closedPids = await ask("a", "/spawn");
  await close();
  await eventually(() => expect(closedPids.filter(isRunning)).toEqual([]));

  const child = spawn(process.execPath, [join(import.meta.dirname, "fixtures/run-cluster.ts"), stateDir]);
  onTestFinished(() => child.kill("SIGKILL"));
  const gateway = gatewayClient(Number(String(await once(child.stdout, "data"))));
  const pids = await gateway.ask("a", "/spawn");
  const runFolder = dirname((await gateway.ask("a")).env.PYTHONPATH);
  expect(statSync(runFolder).mode & 0o777).toBe(0o700);
  expect(pids.filter(isRunning)).toHaveLength(3);
  await expect(startCluster({ stateDir })).rejects.toThrow("in use by another flyte-apps dev");
  child.kill("SIGKILL");
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  await eventually(() => expect(existsSync(runFolder)).toBe(false));
  expect((await (await startCluster({ stateDir })).ask("a")).env.K_SERVICE).toBe("a");
});
