import { once } from "node:events";
import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { eventually, kservice, startCluster } from "../fixtures/harness.ts";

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
  await eventually(async () => expect(await pods("a")).toEqual([]));
});

test("an app that does not answer in time gives 504", async () => {
  const { deploy, call } = await startCluster();
  await deploy(kservice("a", {}, {}, { timeoutSeconds: 1 }));
  expect((await call("a", { path: "/hang" })).status).toBe(504);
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
