import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { GetRequestSchema, Status_DeploymentStatus as Phase, phaseOf, Spec_DesiredState } from "@flyte-apps/shared/api";
import { request } from "undici";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { type Launched, launchDev } from "../support/servers.ts";

const PATH = "/flyteidl2.app.AppService/Get";
const idOf = (name) => ({ project: "p", domain: "d", name });
const messageFor = (name) => create(GetRequestSchema, { identifier: { case: "appId", value: idOf(name) } });
const binary = (name) => Buffer.from(toBinary(GetRequestSchema, messageFor(name)));
const json = (name) => toJsonString(GetRequestSchema, messageFor(name));

let dev: Launched;
beforeAll(async () => {
  dev = await launchDev({ config: { apps: { cors: { allowedOrigins: ["https://ui.example.com"] } } } });
  const api = connect(dev.url);
  for (const [name, size] of [
    ["small", 10],
    ["large", 10_000],
  ]) {
    const app = nodeApp(idOf(name), {
      profile: { shortDescription: "é".repeat(size) },
      desiredState: Spec_DesiredState.ACTIVE,
    });
    await api.apps.create({ app });
    await vi.waitFor(async () => expect(phaseOf(await api.get(idOf(name)))).toBe(Phase.ACTIVE), { timeout: 30_000 });
  }
});
afterAll(() => dev.stop());

async function answerTo(path, { body, ...headers }) {
  const response = await request(dev.url + path, { method: body === undefined ? "GET" : "POST", headers, body });
  return {
    status: response.statusCode,
    headers: { ...response.headers, date: undefined },
    body: await response.body.bytes(),
  };
}

const proto = { "content-type": "application/proto" };

test.each([
  ["binary", "", { ...proto, body: binary("small") }],
  ["JSON", "", { "content-type": "application/json", body: json("small") }],
  ["gzip", "", { ...proto, "content-encoding": "gzip", "accept-encoding": "gzip", body: gzipSync(binary("small")) }],
  [
    "a deadline",
    "",
    { ...proto, "connect-timeout-ms": "5000", "connect-protocol-version": "1", body: binary("small") },
  ],
  ["an origin", "", { ...proto, origin: "https://ui.example.com", body: binary("small") }],
  ["a large answer", "", { ...proto, "accept-encoding": "gzip", body: binary("large") }],
  ["GET in JSON", `?encoding=json&message=${encodeURIComponent(json("small"))}`, {}],
  ["GET in base64", `?connect=v1&encoding=proto&base64=1&message=${binary("small").toString("base64url")}`, {}],
  ["a missing app", "", { ...proto, body: binary("missing") }],
  ["a bad deadline", "", { ...proto, "connect-timeout-ms": "soon", body: binary("small") }],
  ["an unknown compression", "", { ...proto, "content-encoding": "zstd", body: binary("small") }],
  ["a cut message", "", { ...proto, body: binary("small").subarray(0, -1) }],
  ["JSON sent as binary", "", { ...proto, body: json("small") }],
  ["GET in an unknown encoding", `?encoding=xml&base64=1&message=${binary("small").toString("base64url")}`, {}],
])("the cached path answers %s as the ordinary one does", async (_, query, parts) => {
  // connect-node ignores a query that it does not know, while the cached path takes none this long.
  const ordinary = await answerTo(`${PATH}${query || "?"}&padding=${"x".repeat(1024)}`, parts);
  expect(await answerTo(PATH + query, parts)).toEqual(ordinary);
});

test.each([
  ["a plain call", {}, encodeEnvelope(0, binary("small"))],
  [
    "gzip and a deadline",
    { "grpc-encoding": "gzip", "grpc-timeout": "5S" },
    encodeEnvelope(1, gzipSync(binary("small"))),
  ],
  ["a client that takes gzip", { "grpc-accept-encoding": "identity,gzip" }, encodeEnvelope(0, binary("small"))],
  ["compression with no encoding", {}, encodeEnvelope(1, gzipSync(binary("small")))],
  ["a bad deadline", { "grpc-timeout": "soon" }, encodeEnvelope(0, binary("small"))],
  ["a missing app", {}, encodeEnvelope(0, binary("missing"))],
])("over gRPC, the cached path answers %s as the ordinary one does", async (_, headers, body) => {
  const session = connectHttp2(dev.url);
  const answer = async (path) => {
    const call = session
      .request({ ":method": "POST", ":path": path, "content-type": "application/grpc", ...headers })
      .end(body);
    const [[head], [trailers], message] = await Promise.all([
      once(call, "response"),
      once(call, "trailers"),
      buffer(call),
    ]);
    return { head: { ...head, date: undefined }, trailers, message };
  };
  const ordinary = await answer(`${PATH}?`);
  expect(await answer(PATH)).toEqual(ordinary);
  session.close();
});

test("hits are counted, as lookups and as calls", async () => {
  const counts = async () => {
    const text = await (await fetch(`${dev.url}/metrics`)).text();
    return [/lookups_total\{result="hit"\} (\d+)/, /_count\{plane="control",method="Get",code="ok"\} (\d+)/].map(
      (line) => Number(line.exec(text)[1]),
    );
  };
  await answerTo(PATH, { ...proto, body: binary("small") });
  const before = await counts();
  await answerTo(PATH, { ...proto, body: binary("small") });
  expect(await counts()).toEqual(before.map((count) => count + 1));
});
