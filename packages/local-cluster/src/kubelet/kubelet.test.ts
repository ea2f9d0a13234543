import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:net";
import { conditionOf, KNATIVE } from "@flyte-apps/kube";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, kservice, startCluster, tempDir } from "../fixtures/harness.ts";
import { freePort } from "./ports.ts";

const readLog = async (cluster, pod, options = {}) =>
  (await Array.fromAsync(cluster.logs(pod.metadata.name, { container: "app", ...options }))).join("");

const waitingPod = (pods, reason) =>
  eventually(async () => {
    const [pod] = await pods("a");
    expect(pod.status.containerStatuses[0].state.waiting.reason).toBe(reason);
    return pod;
  });

test("a process gets its env, expanded arguments and directory, but not the host's secrets", async () => {
  vi.stubEnv("HOST_SECRET", "hidden");
  onTestFinished(() => vi.unstubAllEnvs());
  const workingDir = realpathSync(tempDir());
  const { deploy, ask } = await startCluster({ workingDir, hostEnv: { A: "0", SHARED: "yes" } });
  const variables = [
    { name: "A", value: "1" },
    { name: "B", value: "$(A)2" },
  ];
  await deploy(kservice("a", { env: variables, args: ["$(PORT)", "$(B)", "$$(B)", "$(UNSET)", "$B; x"] }));
  const { env, args, cwd } = await ask("a");
  expect(args).toEqual([env.PORT, "12", "$(B)", "$(UNSET)", "$B; x"]);
  expect(env).toMatchObject({ K_SERVICE: "a", K_CONFIGURATION: "a", K_REVISION: "a-00001", PATH: process.env.PATH });
  expect(env).toMatchObject({ A: "1", SHARED: "yes" });
  expect(env).not.toHaveProperty("HOST_SECRET");
  expect(cwd).toBe(workingDir);
});

test.for([
  ["has no command", "CreateContainerError", { command: undefined }],
  ['exec: "no-such-program"', "CreateContainerError", { command: ["no-such-program"] }],
  ["no-such-folder not found", "CreateContainerError", { workingDir: "no-such-folder" }],
  ["cannot be run (ERR_INVALID_ARG_VALUE)", "CreateContainerError", { args: ["a\0b"] }],
  ['configmap "c" not found', "CreateContainerConfigError", { envFrom: [{ configMapRef: { name: "c" } }] }],
  [
    'secret "x" not found',
    "CreateContainerConfigError",
    { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "x", key: "k" } } }] },
  ],
  [
    'secret "y" not found',
    "CreateContainerConfigError",
    { volumeMounts: [{ name: "v", mountPath: "/v" }] },
    { volumes: [{ name: "v", secret: { secretName: "y" } }] },
  ],
])("a container that cannot start says: %s", async ([message, reason, container, podSpec]) => {
  const { cluster, pods, call } = await startCluster();
  await cluster.create("services", kservice("a", container, {}, podSpec));
  const pod = await waitingPod(pods, reason);
  expect(pod.status.containerStatuses[0].state.waiting.message).toContain(message);
  await expect(readLog(cluster, pod)).rejects.toMatchObject({ status: 400 });
  expect((await call("a")).status).toBe(503);
});

test("a crash loop shows its exit code, and serves its last output", async () => {
  const { cluster, pods } = await startCluster();
  await cluster.create("services", kservice("a", { env: [{ name: "NEEDS_FILE", value: "missing" }] }));
  const pod = await waitingPod(pods, "CrashLoopBackOff");
  expect(pod.status.containerStatuses[0].lastState.terminated).toMatchObject({ exitCode: 3, message: "fatal: boom\n" });
  expect(await readLog(cluster, pod, { follow: true })).toMatch(/^\S+ fatal: boom\n$/);
});

test("following a log ends with the process, which is restarted", async () => {
  const { cluster, deploy, pods, call, ask } = await startCluster();
  await deploy(kservice("a"));
  const [pod] = await pods("a");
  const followed = readLog(cluster, pod, { follow: true });
  expect((await call("a", { path: "/exit" })).status).toBe(502);
  expect(await followed).toMatch(/listening\n\S+ GET \/exit\n$/);
  await ask("a");
  expect(await readLog(cluster, pod, { previous: true })).toBe(await followed);
  expect((await pods("a"))[0].status.containerStatuses[0].restartCount).toBe(1);
});

test("probes reach the app: readiness takes it out of service, and liveness restarts it", async () => {
  const { cluster, deploy, pods, call } = await startCluster();
  const httpGet = { path: "/health" };
  const startupProbe = { exec: { command: ["sh", "-c", 'test "$K_SERVICE" = a'] }, timeoutSeconds: 10 };
  const readinessProbe = { httpGet, periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 10 };
  const livenessProbe = { httpGet, periodSeconds: 1, failureThreshold: 3, initialDelaySeconds: 2 };
  await deploy(kservice("a", { startupProbe, readinessProbe, livenessProbe }));
  await call("a", { path: "/toggle-health" });
  const container = async () => (await pods("a"))[0].status.containerStatuses[0];
  await eventually(async () => expect(await container()).toMatchObject({ ready: false, state: { running: {} } }));
  expect((await call("a", { path: "/health" })).status).toBe(200);
  await eventually(async () => expect((await container()).restartCount).toBe(1));
  const { uid } = (await pods("a"))[0].metadata;
  const unhealthy = { type: "Warning", reason: "Unhealthy", involvedObject: { kind: "Pod", uid } };
  expect((await cluster.list("events", {})).items).toMatchObject([
    { ...unhealthy, message: expect.stringMatching(/^Liveness probe failed: /) },
    { ...unhealthy, message: "Readiness probe failed: HTTP probe failed with statuscode: 503" },
  ]);
  await cluster.delete("services", "a");
  await eventually(async () => expect((await cluster.list("events", {})).items).toEqual([]));
});

test("an app that listens on its declared port runs one replica, and updates without a crash", async () => {
  const { deploy, ask, pods } = await startCluster();
  const port = await freePort();
  const app = (version) =>
    kservice(
      "a",
      {
        ports: [{ containerPort: port }],
        env: [
          { name: "FIXED_PORT", value: String(port) },
          { name: "V", value: version },
        ],
      },
      { [KNATIVE.minScale]: "1" },
    );
  for (const version of ["1", "2"]) {
    await deploy(app(version));
    expect((await ask("a")).env.V).toBe(version);
  }
  await eventually(async () =>
    expect(await pods("a")).toMatchObject([{ status: { containerStatuses: [{ restartCount: 0 }] } }]),
  );
});

test("another program on the declared port is neither taken for the app nor contacted", async () => {
  let connections = 0;
  const other = createServer(() => connections++).listen(0, "127.0.0.1");
  onTestFinished(() => other.close());
  await once(other, "listening");
  const { deploy } = await startCluster();
  const silent = {
    command: ["sleep", "1000"],
    ports: [{ containerPort: other.address().port }],
  };
  const service = await deploy(kservice("a", silent, { [KNATIVE.progressDeadline]: "1s" }), "False");
  expect(conditionOf(service, "Ready").message).toContain("Initial scale was never achieved");
  expect(connections).toBe(0);
});
