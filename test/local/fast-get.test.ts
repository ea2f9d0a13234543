import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import { envelope } from "@flyte-apps/server";
import { GetRequestSchema } from "@flyte-apps/shared/api";
import { request } from "undici";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { AppReader } from "../../packages/control-plane/src/cache/app-reader.ts";
import { untilCached } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { CACHE_HITS, callCount, scrape } from "../support/observed.ts";

const PATH = "/flyteidl2.app.AppService/Get";
const idOf = (name) => ({ project: "p", domain: "d", name });
const messageFor = (name) => create(GetRequestSchema, { identifier: { case: "appId", value: idOf(name) } });
const binary = (name) => Buffer.from(toBinary(GetRequestSchema, messageFor(name)));
const json = (name) => toJsonString(GetRequestSchema, messageFor(name));

let server: Awaited<ReturnType<typeof startControlPlaneOn>>;
beforeAll(async () => {
  const dataPlane = fakeDataPlane();
  server = await startControlPlaneOn(dataPlane, {
    cacheTtl: "1h",
    cors: { allowedOrigins: ["https://ui.example.com"] },
  });
  for (const [name, size] of Object.entries({ small: 10, large: 10_000 })) {
    dataPlane.put(idOf(name), { spec: { profile: { shortDescription: "é".repeat(size) } } });
    await untilCached(server.url, () => connect(server.url).get(idOf(name)));
  }
});
afterAll(() => server.close());

const handlerReads = vi.spyOn(AppReader.prototype, "get");

/** The answer, and the path that gave it. The fast one has a hit in the cache with no read by Get's handler. */
async function traced<T>(call: () => Promise<T>) {
  const hitsBefore = (await scrape(server.url))[CACHE_HITS];
  handlerReads.mockClear();
  const answer = await call();
  const isFast = (await scrape(server.url))[CACHE_HITS] > hitsBefore && handlerReads.mock.calls.length === 0;
  return { answer, path: isFast ? "fast" : "ordinary" };
}

async function answerTo(path, { body, ...headers }) {
  const response = await request(server.url + path, { method: body === undefined ? "GET" : "POST", headers, body });
  return {
    status: response.statusCode,
    headers: { ...response.headers, date: undefined },
    body: await response.body.bytes(),
  };
}

const web = { "content-type": "application/grpc-web+proto" };
const proto = { "content-type": "application/proto" };

test.each([
  ["binary", "fast", "", { ...proto, body: binary("small") }],
  ["JSON", "fast", "", { "content-type": "application/json", body: json("small") }],
  [
    "gzip",
    "fast",
    "",
    { ...proto, "content-encoding": "gzip", "accept-encoding": "gzip", body: gzipSync(binary("small")) },
  ],
  [
    "a deadline",
    "fast",
    "",
    { ...proto, "connect-timeout-ms": "5000", "connect-protocol-version": "1", body: binary("small") },
  ],
  ["an origin", "fast", "", { ...proto, origin: "https://ui.example.com", body: binary("small") }],
  ["a large answer", "fast", "", { ...proto, body: binary("large") }],
  ["a large answer in gzip", "fast", "", { ...proto, "accept-encoding": "br, gzip", body: binary("large") }],
  ["a large answer to gzip", "fast", "", { ...proto, "content-encoding": "gzip", body: gzipSync(binary("large")) }],
  ["a large answer in no known encoding", "fast", "", { ...proto, "accept-encoding": "br", body: binary("large") }],
  ["a large GET", "fast", `?encoding=json&message=${encodeURIComponent(json("large"))}`, { "accept-encoding": "gzip" }],
  [
    "GET in gzip",
    "fast",
    `?encoding=json&compression=gzip&base64=1&message=${gzipSync(json("small")).toString("base64url")}`,
    {},
  ],
  ["gRPC-Web", "fast", "", { ...web, body: envelope(0, binary("small")) }],
  [
    "large gRPC-Web in gzip",
    "fast",
    "",
    { ...web, "grpc-accept-encoding": "gzip", body: envelope(0, binary("large")) },
  ],
  ["gRPC-Web for a missing app", "ordinary", "", { ...web, body: envelope(0, binary("missing")) }],
  ["GET in JSON", "fast", `?encoding=json&message=${encodeURIComponent(json("small"))}`, {}],
  ["GET in base64", "fast", `?connect=v1&encoding=proto&base64=1&message=${binary("small").toString("base64url")}`, {}],
  ["a missing app", "ordinary", "", { ...proto, body: binary("missing") }],
  ["a bad deadline", "ordinary", "", { ...proto, "connect-timeout-ms": "soon", body: binary("small") }],
  ["an unknown compression", "ordinary", "", { ...proto, "content-encoding": "zstd", body: binary("small") }],
  ["a cut message", "ordinary", "", { ...proto, body: binary("small").subarray(0, -1) }],
  ["JSON sent as binary", "ordinary", "", { ...proto, body: json("small") }],
  [
    "GET in an unknown encoding",
    "ordinary",
    `?encoding=xml&base64=1&message=${binary("small").toString("base64url")}`,
    {},
  ],
])("%s takes the %s path, and gets the ordinary answer", async (_, path, query, parts) => {
  // connect-node ignores a query that it does not know, while the fast path takes none this long.
  const ordinary = await traced(() => answerTo(`${PATH}${query || "?"}&padding=${"x".repeat(1024)}`, parts));
  expect(ordinary.path).toBe("ordinary");
  expect(await traced(() => answerTo(PATH + query, parts))).toEqual({ answer: ordinary.answer, path });
});

test.each([
  ["a plain call", "fast", {}, envelope(0, binary("small"))],
  [
    "gzip and a deadline",
    "fast",
    { "grpc-encoding": "gzip", "grpc-timeout": "5S" },
    envelope(1, gzipSync(binary("small"))),
  ],
  ["a client that takes gzip", "fast", { "grpc-accept-encoding": "identity,gzip" }, envelope(0, binary("small"))],
  ["a large answer", "fast", { "grpc-accept-encoding": "gzip" }, envelope(0, binary("large"))],
  ["compression with no encoding", "ordinary", {}, envelope(1, gzipSync(binary("small")))],
  ["a bad deadline", "ordinary", { "grpc-timeout": "soon" }, envelope(0, binary("small"))],
  ["a missing app", "ordinary", {}, envelope(0, binary("missing"))],
])("over gRPC, %s takes the %s path, and gets the ordinary answer", async (_, path, headers, body) => {
  const session = connectHttp2(server.url);
  const answer = async (url) => {
    const call = session
      .request({ ":method": "POST", ":path": url, "content-type": "application/grpc", ...headers })
      .end(body);
    const [[head], [trailers], message] = await Promise.all([
      once(call, "response"),
      once(call, "trailers"),
      buffer(call),
    ]);
    return { head: { ...head, date: undefined }, trailers, message };
  };
  const ordinary = await traced(() => answer(`${PATH}?`));
  expect(ordinary.path).toBe("ordinary");
  expect(await traced(() => answer(PATH))).toEqual({ answer: ordinary.answer, path });
  session.close();
});

test.each([0, 3])("over HTTP/2, a body of which %i bytes came with the headers is still read whole", async (early) => {
  const session = connectHttp2(server.url);
  await once(session, "connect");
  const answer = async (split) => {
    const call = session.request({ ":method": "POST", ":path": PATH, ...proto });
    call.write(binary("small").subarray(0, split));
    // After two round trips the server has surely looked at what is there.
    for (let trip = 0; trip < 2; trip++) await promisify(session.ping).call(session);
    return buffer(call.end(binary("small").subarray(split)));
  };
  const whole = await answerTo(PATH, { ...proto, body: binary("small") });
  expect(await traced(() => answer(early))).toEqual({ answer: Buffer.from(whole.body), path: "fast" });
  session.close();
});

test("hits are counted, as lookups and as calls", async () => {
  const counts = async () => {
    const metrics = await scrape(server.url);
    return [metrics[CACHE_HITS], metrics[callCount("control", "Get", "ok")]];
  };
  await answerTo(PATH, { ...proto, body: binary("small") });
  const before = await counts();
  await answerTo(PATH, { ...proto, body: binary("small") });
  expect(await counts()).toEqual(before.map((count) => count + 1));
});
