import { once } from "node:events";
import { request } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { connect as connectTcp, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { collect, connect, PROTOCOLS } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";

const PATIENCE = { timeout: 30_000 };
const id = { project: "p", domain: "d", name: "a" };

async function start(settings: object) {
  const server = await launchDev({ config: { apps: { server: settings } } });
  onTestFinished(() => server.stop("SIGKILL"));
  await connect(server.url).apps.create({ app: nodeApp(id, { desiredState: Spec_DesiredState.STOPPED }) });
  return server;
}

/** A List that the server has begun to handle, and whose body is still to come. */
async function beginCall(url: string) {
  const headers = { "content-type": "application/json", "content-length": 2, expect: "100-continue" };
  const call = request(`${url}/flyteidl2.app.AppService/List`, { method: "POST", headers });
  await once(call, "continue");
  return call;
}

test("fails readiness first, and serves calls through the delay", async () => {
  const server = await start({ shutdownDelay: "1h" });
  void server.stop();
  await vi.waitFor(async () => expect((await fetch(`${server.url}/readyz`)).status).toBe(503), PATIENCE);
  const health = await fetch(`${server.url}/healthz`);
  expect([health.status, health.headers.get("connection")]).toEqual([200, "close"]);
  expect((await connect(server.url).get(id)).metadata.id).toMatchObject(id);
});

test("ends streams with Unavailable, finishes calls, and waits for no idle connection", async () => {
  const server = await start({ shutdownTimeout: "1h" });
  const watches = Object.keys(PROTOCOLS).map((protocol) =>
    collect((options) => connect(server.url, { protocol }).apps.watch({}, options)),
  );
  await vi.waitFor(() => expect(watches.map(({ messages }) => messages.length)).not.toContain(0), PATIENCE);
  const silent = connectTcp(server.port, "127.0.0.1").on("error", () => {});
  await once(silent, "connect");
  const call = await beginCall(server.url);

  const exited = server.stop();
  for (const { ended } of watches) {
    expect(await ended).toMatchObject({ code: Code.Unavailable, rawMessage: "the server is shutting down" });
  }
  void server.stop("SIGINT");
  const [response] = await once(call.end("{}"), "response");
  expect((await json(response)).apps).toHaveLength(1);
  expect(await exited).toBe(0);
});

test("refuses no HTTP/2 call that was on its way", async () => {
  const server = await start({});
  // With this lag, some of a busy client's requests are always in flight.
  const lagging = createServer((client) => {
    const upstream = connectTcp(server.port, "127.0.0.1");
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("data", (chunk) => setTimeout(() => to.write(chunk), 10));
      from.on("error", () => {}).on("close", () => setTimeout(() => to.end(), 10));
    }
  });
  await once(lagging.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void lagging.close());
  const session = connectHttp2(`http://127.0.0.1:${lagging.address().port}`);
  const resetCodes = [];
  const callers = Array.from({ length: 8 }, async (_, index) => {
    await sleep(index * 3);
    while (!session.closed && !session.destroyed) {
      const call = session.request({ ":path": "/healthz" }).on("error", () => {});
      await new Promise((resolve) => call.resume().on("close", resolve));
      resetCodes.push(call.rstCode);
    }
  });
  await vi.waitFor(() => expect(resetCodes.length).toBeGreaterThan(40), PATIENCE);
  await Promise.all([server.stop(), ...callers]);
  expect(new Set(resetCodes)).toEqual(new Set([0]));
});

test("cuts a call that outlasts the timeout", async () => {
  const server = await start({ shutdownTimeout: "500ms" });
  const failed = once(await beginCall(server.url), "error");
  expect(await server.stop()).toBe(0);
  expect(await failed).toMatchObject([{ code: "ECONNRESET" }]);
});
