import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, Reaper } from "@flyte-apps/local-cluster";
import { Agent, fetch } from "undici";
import { startDaemon } from "./daemon.ts";
import { KNATIVE_CRDS } from "./knative-crds.ts";
import { ensureTools } from "./tools.ts";

export type KubeApi = Awaited<ReturnType<typeof startKubeApi>>;

/** A real etcd and kube-apiserver on loopback, with TLS and RBAC, but with no controllers, scheduler or kubelet. */
export async function startKubeApi({ knativeCrds = true } = {}) {
  const tools = await ensureTools();
  const folder = mkdtempSync(join(tmpdir(), "kube-api-"));
  const write = (name: string, content: string) => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const [url, etcdUrl, peerUrl] = [
    `https://127.0.0.1:${port}`,
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`,
  ];
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = write("service-account.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  // The API server signs its own certificate for 127.0.0.1, and puts its CA in the same file.
  const readTls = (extension: string) => readFileSync(join(folder, `apiserver.${extension}`), "utf8");
  const reaper = new Reaper();
  let dispatcher: Agent | undefined;

  /** As the administrator. Returns the parsed answer, or throws an error with its HTTP `status`. PATCH merges. */
  async function request(method: string, path: string, body?: object) {
    dispatcher ??= new Agent({ connect: { ca: readTls("crt") } });
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body), dispatcher });
    const { ok, status } = response;
    const text = await response.text();
    if (!ok) throw Object.assign(new Error(`${method} ${path}: ${status} ${text}`), { status });
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  }

  const etcdFlags = {
    "data-dir": join(folder, "etcd"),
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
    "unsafe-no-fsync": "true",
  };
  const apiServerFlags = {
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "cert-dir": folder,
    "authorization-mode": "RBAC",
    "token-auth-file": write("tokens.csv", `${token},admin,admin,system:masters\n`),
    "service-account-issuer": url,
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "service-cluster-ip-range": "10.96.0.0/24",
    "kubelet-preferred-address-types": "InternalIP",
    // No controller makes the default service account.
    "disable-admission-plugins": "ServiceAccount",
  };
  // The first request keeps the CA for good, and that file is only sure to be whole once the key is there.
  const isReady = async () => readTls("key") !== "" && (await request("GET", "/readyz")) === "ok";
  const startApiServer = () => startDaemon(reaper, tools.kubeApiserver, apiServerFlags, isReady);

  async function callEtcd(call: string, body: object) {
    const response = await fetch(`${etcdUrl}/v3/kv/${call}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd ${call}: ${await response.text()}`);
    return (await response.json()) as { header: { revision: string } };
  }

  function kubeconfigFor(options: { token?: string; server?: string } = {}): string {
    const cluster = { server: options.server ?? url, "certificate-authority-data": btoa(readTls("crt")) };
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user: { token: options.token ?? token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    };
    return write(`kubeconfig-${randomUUID()}`, JSON.stringify(config));
  }

  async function close() {
    await dispatcher?.destroy();
    await reaper.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await startDaemon(reaper, tools.etcd, etcdFlags, async () => Boolean(await callEtcd("range", { key: btoa("/") })));
    let apiServer = await startApiServer();
    const awaitCrds = async () => {
      for (const { spec } of knativeCrds ? KNATIVE_CRDS : []) {
        const patience = AbortSignal.timeout(30_000);
        const retry = (error) => (patience.aborted ? Promise.reject(error) : sleep(50));
        while (!(await request("GET", `/apis/${spec.group}/v1/${spec.names.plural}`).catch(retry)));
      }
    };
    for (const crd of knativeCrds ? KNATIVE_CRDS : []) {
      await request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd);
    }
    await awaitCrds();
    return {
      url,
      token,
      ca: readTls("crt"),
      /** Lets another server on 127.0.0.1 be trusted through `ca`. */
      tls: { cert: readTls("crt"), key: readTls("key") },
      kubeconfig: kubeconfigFor(),
      kubeconfigFor,
      request,
      metrics: (): Promise<string> => request("GET", "/metrics"),
      /** Kills the API server, runs `whileDown`, and starts it again on the same port. */
      async restartApiServer(whileDown?: () => Promise<unknown>) {
        await apiServer.kill();
        try {
          await whileDown?.();
        } finally {
          apiServer = await startApiServer();
          await awaitCrds();
        }
      },
      /** Drops etcd's history. The API server's cache can still serve old watches until it restarts. */
      async compactEtcd() {
        const { header } = await callEtcd("put", { key: btoa("/compacted") });
        await callEtcd("compaction", { revision: header.revision, physical: true });
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
