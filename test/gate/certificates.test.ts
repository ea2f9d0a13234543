import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, get, request } from "node:https";
import { join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { gateConfig, putApp } from "../support/gate.ts";
import { rawHttp } from "../support/raw-http.ts";
import { scratchFolder } from "../support/servers.ts";
import { newAuthority, writeCertificate } from "../support/tls.ts";
import { renderGateway, startCaddy } from "./caddy.ts";
import { startFakeKnative } from "./fake-knative.ts";

const [APP, API] = ["open.apps.test", "api.example.test"];
const knative = await startFakeKnative();
afterAll(() => void knative.close());

/** Fills a folder as Kubernetes would from the API's Secret. */
function writeApiSecret(options, folder = scratchFolder()) {
  if (options.authority) writeFileSync(join(folder, "ca.crt"), options.authority.pem);
  return { folder, ...writeCertificate({ host: API, ...options, folder }) };
}

async function startGateway(apiPort: number, variables, gateway = {}) {
  const { data } = (
    await renderGateway({
      tls: { existingSecret: "api-tls" },
      gateway: { knativeLocalGateway: knative.address, ...gateway },
    })
  ).ConfigMap;
  const api = { CHECK_ADDRESS: `https://127.0.0.1:${apiPort}`, API_SERVER_NAME: API };
  const caddy = await startCaddy(data.Caddyfile, { ...api, ...variables }, data["run-gateway.sh"]);
  onTestFinished(caddy.stop);
  return caddy;
}

const authority = newAuthority();

test.for([
  ["of a private CA, which names only the public host", { authority }, undefined, 200],
  ["that is self-signed", {}, undefined, 200],
  ["that the CA has issued since the gateway's copy", { authority }, { authority }, 200],
  ["of another CA", { authority: newAuthority() }, { authority }, 502],
  ["for another name", { authority, host: "other.example.test" }, undefined, 502],
])("with an API certificate %s, a request and the startup probe get what they should", async (row) => {
  const [, served, mounted, status] = row;
  const secret = writeApiSecret(served);
  const dataPlane = fakeDataPlane();
  putApp(dataPlane, "open", [APP], { isOpen: true });
  const config = { ...gateConfig("http://127.0.0.1:1", "https://login.apps.test"), server: { tls: secret.files } };
  const api = await startControlPlaneOn(dataPlane, config);
  onTestFinished(api.close);
  const gateway = await startGateway(api.port, { API_TLS_FOLDER: (mounted ? writeApiSecret(mounted) : secret).folder });
  expect((await rawHttp(gateway.url, { headers: { host: APP } })).status).toBe(status);
  expect((await rawHttp(`http://127.0.0.1:${gateway.probePort}`, { path: "/healthz" })).status).toBe(status);
});

test("a renewal of its own certificate and of the API's CA refuses no request and closes no WebSocket", async () => {
  const contextOf = ({ files }) => ({ cert: readFileSync(files.certFile), key: readFileSync(files.keyFile) });
  const secret = writeApiSecret({ authority });
  // It closes each connection, so that the gateway verifies it anew for every request.
  const api = createServer(contextOf(secret), (_, response) =>
    response.writeHead(204, { "flyte-gate-upstream": "open.flyte.svc", connection: "close" }).end(),
  );
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void api.close());
  const own = { host: APP, authority, folder: scratchFolder() };
  writeCertificate(own);
  const port = await freePort();
  const variables = { API_TLS_FOLDER: secret.folder, TLS_FOLDER: own.folder, HTTPS_PORT: port };
  await startGateway(api.address().port, variables, { tls: { existingSecret: "apps-tls" } });

  const target = { host: "127.0.0.1", port, servername: APP, ca: authority.pem, agent: false };
  const upgrade = { host: APP, connection: "Upgrade", upgrade: "websocket", "sec-websocket-key": "x" };
  const [, webSocket] = await once(request({ ...target, headers: upgrade }).end(), "upgrade");
  onTestFinished(() => void webSocket.destroy());
  const statuses: unknown[] = [];
  let shown: string;
  let isLoading = true;
  const load = (async () => {
    while (isLoading) {
      const [response] = await once(get({ ...target, headers: { host: APP } }), "response").catch((error) => [
        { statusCode: error.message },
      ]);
      statuses.push(response.statusCode);
      shown = response.socket?.getPeerX509Certificate().toString();
      response.resume?.();
    }
  })();
  const moreRequests = async () => {
    const wanted = statuses.length + 10;
    await expect.poll(() => statuses.length, PATIENCE).toBeGreaterThan(wanted);
  };

  await moreRequests();
  const renewed = writeApiSecret({ authority: newAuthority() }, secret.folder);
  const { files } = writeCertificate(own);
  await expect.poll(() => shown, PATIENCE).toBe(readFileSync(files.certFile, "utf8"));
  await moreRequests();
  api.setSecureContext(contextOf(renewed));
  await moreRequests();
  isLoading = false;
  await load;
  // Caddy drops a connection that opens in the moment of a reload, and each of the two changes may bring its own.
  const failures = statuses.filter((status) => status !== 200);
  expect(failures.length).toBeLessThanOrEqual(2);
  for (const failure of failures) expect(String(failure)).toMatch(/socket|ECONNRESET/);
  webSocket.write(Buffer.from([0x81, 0x81, 0, 0, 0, 0, 65]));
  expect((await once(webSocket, "data"))[0]).toEqual(Buffer.from([0x81, 1, 65]));
});
