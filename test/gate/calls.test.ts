import { once } from "node:events";
import { request } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { idOf, planesForCalls } from "../support/calls.ts";
import { rawHttp } from "../support/raw-http.ts";
import { REPORT_KEY, renderGateway, startCaddy } from "./caddy.ts";
import { startFakeKnative } from "./fake-knative.ts";

// The chart's Caddyfile in the real Caddy, before both planes. Each pod is an address on loopback.

const [WEB, DB, OTHER] = ["red/dev/web", "red/dev/db", "blue/dev/other"];
const [WEB_POD, OTHER_POD, NO_POD] = ["127.0.0.2", "127.0.0.3", "127.0.0.4"];
const TOKEN = "a-token-for-the-API-of-these-tests";
const WITH_TOKENS = { env: { FLYTE_APPS_AUTH_TOKENS: JSON.stringify([{ subject: "admin", token: TOKEN }]) } };

async function start({ gateway = {}, ...values } = {}, options = {}) {
  const planes = await planesForCalls({ key: REPORT_KEY, ...options });
  const knative = await startFakeKnative();
  const { ConfigMap } = await renderGateway({
    ...values,
    gateway: { knativeLocalGateway: knative.address, ...gateway },
  });
  const caddy = await startCaddy(ConfigMap.data.Caddyfile, {
    CHECK_ADDRESS: planes.url,
    BUCKET_ADDRESS: knative.address,
  });
  onTestFinished(() => void [caddy.stop(), knative.close()]);
  for (const app of [WEB, OTHER]) await planes.deploy(app);
  const host = await planes.deploy(DB, { ingress: { private: true } });
  await planes.addPod(WEB, WEB_POD);
  await planes.addPod(OTHER, OTHER_POD);
  const call = (localAddress, headers = {}, options = {}) =>
    rawHttp(caddy.callsUrl, { localAddress, headers: { host, ...headers }, ...options });
  return { planes, knative, caddy, host, call };
}

const FORGED = {
  "x-forwarded-app": [WEB, "red/dev/admin"],
  "x-forwarded-user": "admin",
  "x-forwarded-email": "admin@example.com",
  "x-forwarded-for": WEB_POD,
  "x-forwarded-proto": "https",
  "flyte-gate-address": WEB_POD,
  "flyte-gate-upstream": "elsewhere.flyte.svc",
  "knative-serving-revision": "elsewhere-00001",
  connection: "X-Forwarded-App, Flyte-Gate-Address",
};

test("only its tenant and admitted apps reach an app, which learns the caller whatever that says", async () => {
  const { planes, knative, host, call } = await start({ gateway: { trustedProxies: ["127.0.0.0/8"] } });
  const refusals = await Promise.all([
    call(OTHER_POD, FORGED),
    call(OTHER_POD, { host: host.replace("db", "missing") }),
    call(NO_POD, FORGED),
    call(WEB_POD, { X_Forwarded_App: OTHER }),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([404, 404, 403, 400]);
  expect(refusals[0].body).toBe(refusals[1].body);
  expect(knative.seen).toEqual([]);

  await planes.tenants.changeCallers({ appId: idOf(DB), add: [idOf(OTHER)] });
  const sent = { method: "POST", path: "/a%2Fb?c=%20", body: "abc" };
  await expect.poll(async () => (await call(OTHER_POD, FORGED, sent)).body, PATIENCE).toContain("sent 3 bytes");
  const upstream = host.replace("db", "db-red-dev");
  const headers = {
    host: upstream,
    "content-length": "3",
    "k-original-host": host,
    "x-forwarded-app": OTHER,
    "x-forwarded-for": OTHER_POD,
    "x-forwarded-host": host,
    "x-forwarded-proto": "http",
    via: "1.1 Caddy",
  };
  expect(knative.seen).toEqual([{ method: "POST", url: sent.path, host: upstream, headers }]);
});

test("an app's own Authorization passes, and a token for the API does not", async () => {
  const { knative, call } = await start({}, WITH_TOKENS);
  for (const token of ["own", TOKEN]) await call(WEB_POD, { authorization: `Bearer ${token}` });
  expect(knative.seen.map(({ headers }) => headers.authorization)).toEqual(["Bearer own", undefined]);
});

test("the check tells nothing to a caller without the gateway's key, and the public port leads to no alias", async () => {
  const { planes, knative, caddy, host } = await start({}, WITH_TOKENS);
  const asked = { "flyte-gate-method": "GET", "flyte-gate-host": host, "flyte-gate-uri": "/" };
  const check = async (more) =>
    (await rawHttp(`${planes.url}/gate/check-app`, { headers: { ...asked, "flyte-gate-address": WEB_POD, ...more } }))
      .status;
  expect(await check({ "flyte-gate-key": REPORT_KEY })).toBe(204);
  expect([await check({}), await check({ "flyte-gate-key": "" }), await check({ "flyte-gate-key": "x" })]).toEqual([
    403, 403, 403,
  ]);
  expect((await rawHttp(caddy.url, { localAddress: WEB_POD, headers: { host } })).status).toBe(404);
  expect(knative.seen).toEqual([]);
});

test("events, WebSockets and gRPC pass", async () => {
  const { knative, caddy, host } = await start();
  const open = (path, headers) => request(caddy.callsUrl + path, { localAddress: WEB_POD, headers }).end();

  const [events] = await once(open("/events", { host }), "response");
  expect(String(await once(events, "data"))).toBe("data: first\n\n");
  events.destroy();

  const handshake = { host, connection: "Upgrade", upgrade: "websocket", "sec-websocket-key": "a2V5" };
  const [, webSocket] = await once(open("/", handshake), "upgrade");
  webSocket.write(Buffer.from([0x81, 0x81, 0, 0, 0, 0, 65]));
  expect((await once(webSocket, "data"))[0]).toEqual(Buffer.from([0x81, 1, 65]));
  webSocket.destroy();

  const { port } = new URL(caddy.callsUrl);
  const createConnection = () => connect({ host: "127.0.0.1", port, localAddress: WEB_POD });
  const session = connectHttp2(caddy.callsUrl, { createConnection });
  onTestFinished(() => session.destroy());
  const grpc = { ":method": "POST", ":authority": `${host}:80`, "content-type": "application/grpc", te: "trailers" };
  const stream = session.request(grpc);
  for (const message of ["one", "two"]) {
    stream.write(message);
    expect(String(await once(stream, "data"))).toBe(message);
  }
  expect((await once(stream.end(), "trailers"))[0]["grpc-status"]).toBe("0");
  expect(knative.seen.map(({ headers }) => headers["x-forwarded-app"])).toEqual([WEB, WEB, WEB]);
});

test("with the gate off and an open API, the gateway serves calls between apps and nothing else", async () => {
  const config = { apps: { gate: { enabled: false }, auth: { open: true } } };
  const { caddy, call } = await start({ authTokens: {}, config });
  expect([(await call(WEB_POD)).status, (await call(OTHER_POD)).status]).toEqual([200, 404]);
  await expect(rawHttp(caddy.url)).rejects.toThrow("ECONNREFUSED");
});

test("a request for the bucket goes on with all that is signed unchanged", async () => {
  const { knative, caddy } = await start({ uploads: { bucket: "code" } });
  const headers = { host: "calls.system.svc:8333", authorization: "AWS4-HMAC-SHA256 x", "x-amz-date": "1" };
  const path = "/code/a%20b//../c%2Bd+e%2F?partNumber=1&uploads&x=%2F;y";
  expect((await rawHttp(caddy.bucketUrl, { method: "PUT", path, headers, body: "abc" })).body).toContain("sent 3");
  expect(knative.seen).toMatchObject([{ method: "PUT", url: path, headers }]);
});
