import { once } from "node:events";
import { text } from "node:stream/consumers";
import { CLUSTER_LOCAL, KNATIVE } from "@flyte-apps/kube";
import { pause } from "@flyte-apps/shared";
import { expect, test } from "vitest";
import { eventually, gatewayClient, kservice, startCluster } from "../fixtures/harness.ts";
import { requestLimitsOf } from "../knative/request-limits.ts";

const UPGRADE = { connection: "Upgrade", upgrade: "websocket" };

test("replicas take turns", async () => {
  const { deploy, ask } = await startCluster();
  await deploy(kservice("a", {}, { [KNATIVE.minScale]: "2" }));
  const [first, second, third] = [await ask("a"), await ask("a"), await ask("a")].map(({ pid }) => pid);
  expect(second).not.toBe(first);
  expect(third).toBe(first);
});

test("bodies stream both ways, and a request outlasts the update of its app", async () => {
  const { deploy, open, pods } = await startCluster();
  await deploy(kservice("a"));
  const request = open("a", { method: "POST", path: "/echo" });
  request.write("one");
  const [response] = await once(request, "response");
  expect(String(await once(response, "data"))).toBe("one");
  await deploy(kservice("a", { args: ["changed"] }));
  await eventually(async () => expect((await pods("a"))[0].metadata.deletionTimestamp).toBeDefined());
  request.end("two");
  expect(String(await once(response, "data"))).toBe("two");
  await eventually(async () => expect(await pods("a")).toHaveLength(1));
});

test("an upgrade wakes the app and is tunnelled, and stops counting as load when it closes", async () => {
  const { deploy, open, pods } = await startCluster();
  await deploy(kservice("a", {}, { [KNATIVE.initialScale]: "0", [KNATIVE.window]: "6s" }));
  expect(await pods("a")).toEqual([]);
  const [response, socket] = await once(open("a", { headers: UPGRADE }).end(), "upgrade");
  expect(response.headers.upgrade).toBe("websocket");
  socket.write("ping");
  expect(String(await once(socket, "data"))).toBe("ping");
  socket.destroy();
  await eventually(async () => expect(await pods("a")).toMatchObject([{ status: { phase: "Succeeded" } }]));
});

test("the request timeout gives 504, and ends streams and WebSockets", async () => {
  const { deploy, call, open } = await startCluster();
  await deploy(kservice("a", {}, {}, { timeoutSeconds: 2 }));
  const stream = open("a", { method: "POST", path: "/echo" }).on("error", () => {});
  stream.write("one");
  const [[response], [, socket]] = await Promise.all([
    once(stream, "response"),
    once(open("a", { headers: UPGRADE }).end(), "upgrade"),
  ]);
  const ends = [expect(text(response)).rejects.toThrow("aborted"), once(socket.resume(), "close")];
  expect((await call("a", { path: "/hang" })).status).toBe(504);
  await Promise.all(ends);
});

test("the response start timeout spares a stream that has begun", async () => {
  const { deploy, call, open } = await startCluster();
  await deploy(kservice("a", {}, {}, { responseStartTimeoutSeconds: 2 }));
  const stream = open("a", { method: "POST", path: "/echo" });
  stream.write("one");
  const [response] = await once(stream, "response");
  expect((await call("a", { path: "/hang" })).status).toBe(504);
  stream.end("two");
  expect(await text(response)).toBe("onetwo");
});

test.for([
  [{}, { totalMs: 300_000, concurrency: Infinity, idleMs: Infinity }],
  [{ timeoutSeconds: 600 }, { totalMs: 600_000, responseStartMs: 300_000 }],
  [{ timeoutSeconds: 600, responseStartTimeoutSeconds: 0 }, { responseStartMs: Infinity }],
])("%j sets the limits %j", ([spec, limits]) => {
  expect(requestLimitsOf(spec)).toMatchObject(limits);
});

test("requests beyond containerConcurrency wait for a place", async () => {
  const { deploy, open, call } = await startCluster();
  await deploy(kservice("a", {}, { [KNATIVE.maxScale]: "1" }, { containerConcurrency: 1 }));
  const first = open("a", { method: "POST", path: "/echo" });
  first.write("one");
  const [response] = await once(first, "response");
  const second = call("a", { path: "/second" });
  expect(await Promise.race([second, pause(300)])).toBeUndefined();
  response.resume();
  first.end();
  expect((await second).status).toBe(200);
});

test("a body survives an offer of h2c, and an app's early answer survives a large body", async () => {
  const { deploy, open } = await startCluster();
  await deploy(kservice("a"));
  const post = async (path, headers, body) => {
    const request = open("a", { method: "POST", path, headers }).on("error", () => {});
    const [response] = await once(request.end(body), "response");
    return [response.statusCode, await text(response)];
  };
  const h2c = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
  expect(await post("/echo", h2c, "body")).toEqual([200, "body"]);
  const large = Buffer.alloc(8 * 1024 * 1024);
  for (let round = 0; round < 10; round++) {
    expect(await post("/too-large", { connection: "keep-alive" }, large)).toEqual([413, "too large"]);
  }
});

test("a cluster-local app is reached from other apps only", async () => {
  const { deploy, call, ask } = await startCluster();
  const service = kservice("a", { env: [{ name: "SELF", value: "http://a.flyte.svc.cluster.local/x" }] });
  await deploy(service);
  const { hostname, port, pathname } = new URL((await ask("a")).env.SELF);
  expect([hostname, pathname]).toEqual(["a.flyte.localhost", "/x"]);
  await deploy({ metadata: { name: "a", labels: { [KNATIVE.visibility]: CLUSTER_LOCAL } } });
  await eventually(async () => expect((await call("a")).status).toBe(404));
  expect((await gatewayClient(Number(port)).call("a.flyte")).status).toBe(200);
});

test("only known apps, local hosts and local origins get through", async () => {
  const { deploy, call } = await startCluster();
  await deploy(kservice("a"));
  for (const [status, headers] of [
    [200, { origin: "http://localhost:3000" }],
    [200, { host: "A.LOCALHOST" }],
    [404, { host: "b.localhost" }],
    [404, { host: "b.localhost", ...UPGRADE }],
    [404, { host: "localhost" }],
    [403, { host: "a.localhost.example.com" }],
    [403, { origin: "https://example.com" }],
    [403, { origin: "https://example.com", ...UPGRADE }],
    [403, { origin: "null" }],
  ]) {
    expect((await call("a", { headers })).status, JSON.stringify(headers)).toBe(status);
  }
});
