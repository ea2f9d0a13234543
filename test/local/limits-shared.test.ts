import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { Code } from "@connectrpc/connect";
import { CALL_BYTES, envelope } from "@flyte-apps/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { collect, connect, PROTOCOLS } from "../support/client.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { scrape } from "../support/observed.ts";

const MIB = 2 ** 20;
const id = { project: "p", domain: "d", name: "a" };
const tokenOf = (subject) => `the-token-of-${subject}`;
const waitFor = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

async function setUp(server) {
  const dataPlane = fakeDataPlane();
  dataPlane.put(id);
  const tokens = ["greedy", "modest"].map((subject) => ({ subject, token: tokenOf(subject) }));
  const { url, port, close } = await startControlPlaneOn(dataPlane, { server, auth: { tokens } });
  onTestFinished(close);
  const as = (subject, options = {}) => connect(url, { token: tokenOf(subject), ...options });
  const head = (path, type, length) =>
    `POST ${path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${tokenOf("greedy")}\r\ncontent-type: ${type}\r\ncontent-length: ${length}\r\n\r\n`;
  return {
    dataPlane,
    as,
    metric: async (name) => (await scrape(url))[name],
    /** Sends the start of a call as the greedy caller, and reads nothing. */
    send(path, type, body, { length = body.length, times = 1 } = {}) {
      const socket = connectTcp(port, "127.0.0.1").on("error", () => {});
      onTestFinished(() => void socket.destroy());
      for (let sent = 0; sent < times; sent++)
        socket.write(Buffer.concat([Buffer.from(head(path, type, length)), body]));
      return socket;
    },
  };
}

async function watching(api) {
  const watch = collect((options) => api.apps.watch({}, options));
  onTestFinished(() => watch[Symbol.dispose]());
  await Promise.race([watch.ended, waitFor(() => expect(watch.messages).toHaveLength(1))]);
  return watch;
}

test("a caller who holds every stream loses the oldest to another, and cannot take it back", async () => {
  const { as, metric } = await setUp({ maxStreams: "3" });
  const [oldest] = [await watching(as("greedy")), await watching(as("greedy")), await watching(as("greedy"))];
  expect((await watching(as("modest"))).messages).toHaveLength(1);
  const unavailable = (cause) => ({ code: Code.Unavailable, rawMessage: expect.stringMatching(cause) });
  expect(await oldest.ended).toMatchObject(unavailable(/maxStreams.*made room/));
  expect(await collect((options) => as("greedy").apps.watch({}, options)).ended).toMatchObject(
    unavailable(/your share/),
  );
  expect(await metric("open_streams")).toBe(3);
});

test.for(["/grpc.health.v1.Health/Check", "/flyteidl2.app.AppService/Get"])(
  "stalled uploads to %s stay within the total, and hold up no large request",
  async (path) => {
    const { as, send, metric } = await setUp({ maxBufferedMegabytes: "32" });
    const start = () => send(path, "application/proto", Buffer.alloc(3 * MIB), { length: 4 * MIB });
    const oldest = start();
    await waitFor(async () => expect(await metric("buffered_bytes")).toBeGreaterThan(3 * MIB));
    const others = Array.from({ length: 9 }, start);
    await waitFor(async () => expect(await metric("buffered_bytes")).toBeGreaterThan(30 * MIB));

    expect((await as("modest").get({ ...id, org: "x".repeat(2 * MIB) })).metadata.id).toMatchObject(id);
    expect(await metric("buffered_bytes")).toBeLessThan(30 * MIB);
    oldest.write(Buffer.alloc(300_000));
    expect(await text(oldest)).toMatch(/^HTTP\/1.1 429.*resource_exhausted.*maxBufferedMegabytes/s);
    for (const socket of others) socket.destroy();
    await waitFor(async () => expect(await metric("buffered_bytes")).toBe(0));
  },
);

test("a compressed request counts as what it grows to", async () => {
  const { dataPlane, as, metric } = await setUp({ maxBufferedMegabytes: "32" });
  await as("modest").get(id);
  // With the feed down, a Watch waits with its request in hand.
  dataPlane.setDown(true);
  await waitFor(async () => expect(await metric("feed_up")).toBe(0));
  const sendCompression = { name: "gzip", compress: async (bytes) => gzipSync(bytes) };
  const target = { case: "appId", value: { ...id, org: "x".repeat(3 * MIB) } };
  const watches = Array.from({ length: 8 }, () =>
    collect((options) => as("greedy", { sendCompression }).apps.watch({ target }, options)),
  );
  expect(await Promise.race(watches.map(({ ended }) => ended))).toMatchObject({ code: Code.ResourceExhausted });
});

test("streams that are not read are cut when their answers fill the total, while one that is read goes on", async () => {
  const { dataPlane, as, send, metric } = await setUp({ maxBufferedMegabytes: "32" });
  const read = await watching(as("modest"));
  for (let opened = 0; opened < 4; opened++)
    send("/flyteidl2.app.AppService/Watch", "application/connect+proto", envelope(0, Buffer.alloc(0)));
  await waitFor(async () => expect(await metric("open_streams")).toBe(5));
  // More than the kernel buffers for a socket.
  dataPlane.put(id, { spec: { profile: { shortDescription: "x".repeat(7 * MIB) } } });
  await waitFor(() => expect(read.messages).toHaveLength(2));
  await waitFor(async () => expect(await metric("open_streams")).toBeLessThan(5));
  expect(await metric("buffered_bytes")).toBeLessThanOrEqual(32 * MIB);
});

test("calls that were queued on one connection are let go of when it closes", async () => {
  const { send, metric } = await setUp({});
  const socket = send("/flyteidl2.app.AppService/Watch", "application/connect+proto", envelope(0, Buffer.alloc(0)), {
    times: 3,
  });
  await waitFor(async () => expect(await metric("open_streams")).toBe(3));
  socket.destroy();
  await waitFor(async () => expect([await metric("open_streams"), await metric("buffered_bytes")]).toEqual([0, 0]));
});

test.for(Object.keys(PROTOCOLS))("over %s, a stream ends with its error, and leaves nothing held", async (protocol) => {
  const { as, metric } = await setUp({ maxStreams: "1" });
  const first = await watching(as("greedy", { protocol }));
  const bad = { target: { case: "appId", value: { ...id, name: "é 100%" } } };
  const watch = (request) => collect((options) => as("greedy", { protocol }).apps.watch(request, options)).ended;
  expect(await watch({})).toMatchObject({ code: Code.Unavailable, rawMessage: expect.stringContaining("maxStreams") });
  first[Symbol.dispose]();
  await waitFor(async () => expect([await metric("open_streams"), await metric("buffered_bytes")]).toEqual([0, 0]));
  expect(await watch(bad)).toMatchObject({ code: Code.InvalidArgument, rawMessage: expect.stringContaining("é 100%") });
});

test("the server itself ends a stream at its deadline", async () => {
  const { send, as } = await setUp({});
  await as("modest").get(id);
  const type = "application/connect+proto\r\nconnect-timeout-ms: 100\r\nconnection: close";
  expect(await text(send("/flyteidl2.app.AppService/Watch", type, envelope(0, Buffer.alloc(0))))).toContain(
    '"code":"deadline_exceeded"',
  );
});

test("a caller's large requests are decoded one at a time, with another's call in between", async () => {
  const { as, send, metric } = await setUp({});
  await as("modest").get(id);
  const body = gzipSync(Buffer.alloc(MIB));
  const socket = send("/flyteidl2.app.AppService/List", "application/proto\r\ncontent-encoding: gzip", body, {
    times: 100,
  });
  await once(socket, "data");
  expect(await metric("buffered_bytes")).toBeGreaterThan(20 * CALL_BYTES);
});
