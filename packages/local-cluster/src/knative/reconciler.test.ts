import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLUSTER_LOCAL, conditionOf, KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { eventually, kservice, startCluster, tempDir } from "../fixtures/harness.ts";
import { revisionName } from "./manifests.ts";
import { scalingOf } from "./scaling.ts";

const env = (name, value) => ({ env: [{ name, value }] });
const ALWAYS_ON = { [KNATIVE.minScale]: "1" };

test("a KService gets a Revision, its pods and a route", async () => {
  const { cluster, deploy, pods } = await startCluster();
  const service = await deploy(kservice("a", {}, { [KNATIVE.minScale]: "2" }));
  expect(service.status).toMatchObject({
    latestCreatedRevisionName: "a-00001",
    latestReadyRevisionName: "a-00001",
    traffic: [{ revisionName: "a-00001", percent: 100 }],
    url: "http://a.localhost",
    address: { url: "http://a.flyte.svc.cluster.local" },
  });
  expect((await cluster.get("revisions", "a-00001")).status).toMatchObject({ actualReplicas: 2, desiredReplicas: 2 });
  const labels = {
    [KNATIVE.revision]: "a-00001",
    [KNATIVE.serviceUid]: service.metadata.uid,
    [KNATIVE.generation]: "1",
  };
  expect(await pods("a")).toMatchObject([{ metadata: { labels } }, { metadata: { labels } }]);
});

test("only a changed template makes a Revision, and few are kept", async () => {
  const { cluster, deploy, pods, ask, settled } = await startCluster();
  await deploy(kservice("a", {}, ALWAYS_ON));
  await cluster.patch("services", "a", { spec: { traffic: [{ latestRevision: true, percent: 100 }] } });
  expect((await settled("a")).status.latestCreatedRevisionName).toBe("a-00001");
  for (const version of ["1", "2", "3"]) {
    await deploy(kservice("a", env("V", version), ALWAYS_ON));
    expect((await ask("a")).env.V).toBe(version);
  }
  await eventually(async () => expect(await pods("a")).toHaveLength(1));
  expect((await cluster.list("revisions", {})).items.map(({ metadata }) => metadata.name)).toEqual([
    "a-00003",
    "a-00004",
    "a-00005",
  ]);
});

test("the old Revision serves while the new one crashes, until the cause clears", async () => {
  const { deploy, ask, settled } = await startCluster();
  const file = join(tempDir(), "needed");
  await deploy(kservice("a", {}, ALWAYS_ON));
  const failed = await deploy(kservice("a", env("NEEDS_FILE", file), ALWAYS_ON), "False");
  expect(conditionOf(failed, "Ready")).toMatchObject({
    reason: "RevisionFailed",
    message: expect.stringContaining("fatal: boom"),
  });
  expect(conditionOf(failed, "RoutesReady").status).toBe("True");
  expect((await ask("a")).env.K_REVISION).toBe("a-00001");
  writeFileSync(file, "");
  await settled("a");
  expect((await ask("a")).env.K_REVISION).toBe("a-00002");
});

test("a Revision that misses its progress deadline is given up", async () => {
  const { cluster, deploy, pods } = await startCluster();
  const silent = { command: ["sleep", "1000"] };
  await deploy(kservice("a", silent, { [KNATIVE.progressDeadline]: "300ms" }), "False");
  expect(conditionOf(await cluster.get("revisions", "a-00001"), "Ready").reason).toBe("ProgressDeadlineExceeded");
  await eventually(async () => expect(await pods("a")).toEqual([]));
});

test("an idle app scales to zero with its last log kept, until a request wakes it or it is stopped", async () => {
  const { cluster, deploy, pods, ask } = await startCluster();
  const retiredPod = (name) =>
    eventually(async () => {
      const found = await pods(name);
      expect(found).toMatchObject([{ status: { phase: "Succeeded" } }]);
      return found[0].metadata.name;
    });
  await Promise.all(["a", "b"].map((name) => deploy(kservice(name, {}, { [KNATIVE.window]: "6s" }))));
  const { pid } = await ask("a", "/last");
  const log = cluster.logs(await retiredPod("a"), { container: "app", follow: true });
  expect((await Array.fromAsync(log)).join("")).toContain("GET /last");
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect(conditionOf(await cluster.get("revisions", "a-00001"), "Active").reason).toBe("NoTraffic");
  expect((await ask("a")).pid).not.toBe(pid);
  await eventually(async () => expect(await pods("a")).toMatchObject([{ status: { phase: "Running" } }]));

  await retiredPod("b");
  await deploy(kservice("b", {}, { [KNATIVE.initialScale]: "0" }));
  await eventually(async () => expect(await pods("b")).toEqual([]));
});

test.for([
  [{ "autoscaling.knative.dev/minScale": "2", "autoscaling.knative.dev/maxScale": "3" }, {}, { min: 2, max: 3 }],
  [{ "autoscaling.knative.dev/minScale": "2", [KNATIVE.minScale]: "0" }, {}, { min: 0 }],
  [{ [KNATIVE.target]: "10" }, { containerConcurrency: 2 }, { target: 2 }],
])("the annotations %j with %j scale as %j", ([annotations, spec, scaling]) => {
  expect(scalingOf({ metadata: { annotations }, spec })).toMatchObject(scaling);
});

test("load adds pods up to max-scale", async () => {
  const { cluster, deploy, open } = await startCluster();
  await deploy(kservice("a", {}, { [KNATIVE.target]: "1", [KNATIVE.maxScale]: "2" }));
  for (let i = 0; i < 4; i++)
    open("a", { path: "/hang" })
      .on("error", () => {})
      .end();
  await eventually(async () =>
    expect((await cluster.get("revisions", "a-00001")).status).toMatchObject({ actualReplicas: 2, desiredReplicas: 2 }),
  );
});

test("a stop leaves a ready KService with no pod and no route", async () => {
  const { deploy, pods, call } = await startCluster();
  await deploy(kservice("a", {}, ALWAYS_ON));
  const stopped = kservice("a", {}, { [KNATIVE.minScale]: "0", [KNATIVE.initialScale]: "0" });
  stopped.metadata.labels = { [KNATIVE.visibility]: CLUSTER_LOCAL };
  expect((await deploy(stopped)).status).toMatchObject({
    latestReadyRevisionName: "a-00002",
    url: "http://a.flyte.svc.cluster.local",
  });
  expect((await call("a")).status).toBe(404);
  await eventually(async () => expect(await pods("a")).toEqual([]));
});

test("a pod that asks for flyte.org/stopped never runs, whether it comes by itself or for a caller", async () => {
  const { deploy, pods, call, open } = await startCluster();
  const stopped = { resources: { limits: { "flyte.org/stopped": "1" } } };
  const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
  const isPending = (name) =>
    eventually(async () => expect(await pods(name)).toMatchObject([{ status: { phase: "Pending", conditions } }]));

  await deploy(kservice("stock", stopped, { [KNATIVE.progressDeadline]: "2s" }), "False");
  await isPending("stock");
  expect((await call("stock")).status).toBe(503);

  await deploy(kservice("zero", stopped, { [KNATIVE.initialScale]: "0" }));
  expect(await pods("zero")).toEqual([]);
  open("zero")
    .on("error", () => {})
    .end();
  await isPending("zero");
  await eventually(async () => expect(await pods("stock")).toEqual([]));
});

test("a deleted pod is replaced, and a deleted KService takes everything along", async () => {
  const { cluster, deploy, pods, ask } = await startCluster();
  await deploy(kservice("a", {}, ALWAYS_ON));
  const first = await ask("a");
  await cluster.delete("pods", (await pods("a"))[0].metadata.name, { gracePeriodSeconds: 0 });
  const second = await ask("a");
  expect(second.pid).not.toBe(first.pid);
  await cluster.delete("services", "a");
  await eventually(async () => expect(await pods("a")).toEqual([]));
  expect((await cluster.list("revisions", {})).items).toEqual([]);
  expect(() => process.kill(second.pid, 0)).toThrow("ESRCH");
});

test("long names give distinct Revision names that are valid labels", () => {
  const names = ["x", "y"].map((last) => revisionName("a".repeat(62) + last, 7));
  for (const name of names) expect(name).toMatch(/^[a-z0-9]{57}-00007$/);
  expect(names[0]).not.toBe(names[1]);
});
