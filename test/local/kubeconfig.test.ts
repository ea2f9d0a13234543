import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { scratchFolder } from "../support/servers.ts";
import { writeCertificate } from "../support/tls.ts";

const { files } = writeCertificate();

/** An API server that takes one token, and lists those that it was sent. */
async function apiTaking(token) {
  const api = { token, sent: [] as unknown[], url: "" };
  const tls = { cert: readFileSync(files.certFile), key: readFileSync(files.keyFile) };
  const server = createServer(tls, ({ headers: { authorization } }, response) => {
    api.sent.push(authorization);
    response.writeHead(authorization === `Bearer ${api.token}` ? 200 : 401).end('{"message": "Unauthorized"}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  api.url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return api;
}

function writeKubeconfig(folder, server, user) {
  const config = {
    "current-context": "here",
    contexts: [{ name: "here", context: { cluster: "mock", user: "me" } }],
    clusters: [{ name: "mock", cluster: { server, "certificate-authority": files.certFile } }],
    users: user && [{ name: "me", user }],
  };
  writeFileSync(join(folder, "config"), JSON.stringify(config));
  return join(folder, "config");
}

/** A function that makes one request. */
function connect(kubeconfig?) {
  const cluster = connectKubernetes({ namespace: "flyte", kubeconfig });
  onTestFinished(() => cluster.close());
  return () => cluster.get("pods", "a");
}

function stubEnv(variables) {
  for (const [name, value] of Object.entries<string>(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a tokenFile is read beside its kubeconfig, and again when the token has rotated", async () => {
  const [api, folder] = [await apiTaking("first"), scratchFolder()];
  writeFileSync(join(folder, "token"), "first\n");
  writeFileSync(join(folder, "users"), "users:\n  - name: me\n    user: { tokenFile: token }\n");
  stubEnv({
    KUBECONFIG: [writeKubeconfig(scratchFolder(), api.url, undefined), join(folder, "users")].join(delimiter),
  });
  const get = connect();
  await get();
  api.token = "second";
  writeFileSync(join(folder, "token"), "second\r\n");
  await get();
  expect(api.sent).toEqual(["Bearer first", "Bearer first", "Bearer second"]);
});

test("a missing tokenFile is named, and a token that stays wrong is a 401", async () => {
  const api = await apiTaking("right");
  await expect(connect(writeKubeconfig(scratchFolder(), api.url, { tokenFile: "gone" }))()).rejects.toThrow("gone");
  await expect(connect(writeKubeconfig(scratchFolder(), api.url, { token: "wrong" }))()).rejects.toMatchObject({
    status: 401,
  });
  expect(api.sent).toEqual(["Bearer wrong", "Bearer wrong"]);
});

test("an exec plugin gets KUBERNETES_EXEC_INFO, and runs once more when its token is refused", async () => {
  const [api, folder] = [await apiTaking("run-1"), scratchFolder()];
  const runs = join(folder, "runs");
  const script = `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" >> "$RUNS"
echo "{\\"status\\": {\\"token\\": \\"run-$(grep -c . "$RUNS")\\"}}"
`;
  writeFileSync(join(folder, "plugin"), script, { mode: 0o755 });
  const apiVersion = "client.authentication.k8s.io/v1";
  const exec = { apiVersion, command: "./plugin", env: [{ name: "RUNS", value: runs }], provideClusterInfo: true };
  const get = connect(writeKubeconfig(folder, api.url, { exec }));
  await get();
  api.token = "run-2";
  await Promise.all([get(), get(), get()]);
  const cluster = { server: api.url, "certificate-authority-data": readFileSync(files.certFile, "base64") };
  const info = { kind: "ExecCredential", apiVersion, spec: { interactive: false, cluster } };
  const lines = readFileSync(runs, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([info, info]);
});

test("an http:// server is used, and gets no token", async () => {
  using api = await serveOnLoopback(({ headers }, response) => response.end(JSON.stringify(headers)));
  const headers = await connect(writeKubeconfig(scratchFolder(), api.url, { token: "private" }))();
  expect(headers).toMatchObject({ "user-agent": "flyte-apps" });
  expect(headers).not.toHaveProperty("authorization");
});

test("without a kubeconfig no address is guessed", () => {
  stubEnv({ KUBECONFIG: "", KUBERNETES_SERVICE_HOST: "", HOME: scratchFolder() });
  expect(() => connectKubernetes({ namespace: "flyte" })).toThrow("there is no kubeconfig");
});
