import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { Code } from "@connectrpc/connect";
import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { collect, connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { BAD_MESSAGES, BOMB, FLOOD, GOOD, OVERSIZED } from "./limits/bad-messages.ts";
import { CREATE_PATH, envelope, RAW_CALLS } from "./limits/raw-call.ts";

const MAX_STREAMS = 4;
const PATIENCE = { timeout: 30_000 };
const id = { project: "p", domain: "d", name: "kept" };
let server: Awaited<ReturnType<typeof launchDev>>;

beforeAll(async () => {
  // One stream is the control plane's own feed.
  const config = { apps: { server: { maxStreams: MAX_STREAMS + 1 } } };
  server = await launchDev({ config, env: { NODE_OPTIONS: "--max-old-space-size=128" } });
  await connect(server.url).apps.create({ app: nodeApp(id, { desiredState: Spec_DesiredState.STOPPED }) });
});
afterEach(async () => {
  const { apps } = await connect(server.url).apps.list({});
  expect(apps.map((app) => app.metadata.id.name)).toEqual(["kept"]);
  expect(server.output()).not.toContain("failed on a bug");
});
afterAll(() => server?.stop());

const refusal = (cause: RegExp) => ({ code: "invalid_argument", message: expect.stringMatching(cause) });

async function openSocket(sent: string | Buffer) {
  const socket = connectTcp(server.port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  await new Promise((resolve) => socket.resume().write(sent, resolve));
  return socket;
}

const upload = (path: string, length: number) =>
  `POST ${path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/proto\r\ncontent-length: ${length}\r\n\r\n`;

describe.for(Object.keys(RAW_CALLS))("%s", (protocol) => {
  test.for(BAD_MESSAGES)("refuses %s", async ([, message, cause]) => {
    expect(await RAW_CALLS[protocol](server.url, message)).toEqual(refusal(cause));
  });
});

describe.for(["grpc", "grpc-web"])("%s framing", (protocol) => {
  test.for<[string, Buffer, RegExp]>([
    ["no message", Buffer.alloc(0), /cut short/],
    ["half an envelope", Buffer.alloc(3), /cut short/],
    ["less than it announces", envelope(GOOD).subarray(0, -1), /announces one message/],
    ["two messages", Buffer.concat([envelope(GOOD), envelope(GOOD)]), /announces one message/],
    ["an announced 4 GiB", envelope(GOOD, 0, 2 ** 32 - 1), /larger than 4 MiB/],
    ["unknown flags", envelope(GOOD, 0x80), /flags/],
    ["compression that no header names", envelope(Buffer.alloc(0), 1), /no grpc-encoding/],
  ])("refuses %s", async ([, body, cause]) => {
    expect(await RAW_CALLS[protocol](server.url, { bytes: GOOD }, body)).toEqual(refusal(cause));
  });
});

test.for(Object.keys(RAW_CALLS))("%s names the compression that it takes", async (protocol) => {
  const message = { bytes: BOMB.bytes, gzip: true, headers: { "content-encoding": "br", "grpc-encoding": "br" } };
  expect(await RAW_CALLS[protocol](server.url, message)).toEqual({
    code: "unimplemented",
    message: 'request: is compressed with "br"; use gzip',
  });
});

test("refuses many large requests at once, each for its own fault", async () => {
  const messages = Array(4).fill([OVERSIZED, BOMB, FLOOD]).flat();
  const calls = Object.values(RAW_CALLS).flatMap((call) => messages.map((message) => call(server.url, message)));
  expect(await Promise.all(calls)).toEqual(calls.map(() => refusal(/larger than|fields/)));
});

test("abandoned uploads hold up no small request, and no large one once they are gone", async () => {
  const start = (path: string) => openSocket(Buffer.concat([Buffer.from(upload(path, 4e6)), Buffer.alloc(200_000)]));
  const paths = [CREATE_PATH, "/flyteidl2.app.AppService/Get"].flatMap((path) => Array(8).fill(path));
  const sockets = await Promise.all(paths.map(start));
  expect((await connect(server.url).get(id)).metadata.id).toMatchObject(id);
  for (const socket of sockets) socket.destroy();
  expect(await RAW_CALLS.connect(server.url, FLOOD)).toEqual(refusal(/fields/));
});

test("does not act on a request that was cut off", async () => {
  const socket = await openSocket(Buffer.concat([Buffer.from(upload(CREATE_PATH, GOOD.length + 10)), GOOD]));
  await once(socket.end(), "close");
  await expect(connect(server.url).get({ ...id, name: "a" })).rejects.toMatchObject({ code: Code.NotFound });
});

test("caps streams, says which setting does, and frees the places of those that end", async () => {
  const { apps } = connect(server.url);
  const watch = () => collect((options) => apps.watch({}, options));
  const watches = Array.from({ length: MAX_STREAMS }, watch);
  await vi.waitFor(() => expect(watches.map(({ messages }) => messages.length)).not.toContain(0), PATIENCE);
  expect(await watch().ended).toMatchObject({
    code: Code.Unavailable,
    rawMessage: expect.stringMatching(/maxStreams/),
  });
  for (const open of watches) open[Symbol.dispose]();
  await vi.waitFor(async () => {
    using again = watch();
    await vi.waitFor(() => expect(again.messages).toHaveLength(1));
  }, PATIENCE);
});
