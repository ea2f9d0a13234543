import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PUBLIC_SERVICES } from "../../packages/control-plane/src/services/public-routes.ts";
import {
  Health,
  HealthCheckResponse_ServingStatus as Serving,
} from "../../packages/shared/src/gen/grpc/health/v1/health_pb.ts";
import { ServerReflection } from "../../packages/shared/src/gen/grpc/reflection/v1/reflection_pb.ts";
import { outcomeOf, PATIENCE } from "../support/access.ts";
import { collect, PROTOCOLS } from "../support/client.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { rawHttp } from "../support/raw-http.ts";
import { launchControlPlane, launchDev } from "../support/servers.ts";

const LIST_SERVICES = { messageRequest: { case: "listServices", value: "" } } as const;

let dev: Awaited<ReturnType<typeof launchDev>>;
const health = (url = dev.url) => createClient(Health, PROTOCOLS.grpc({ baseUrl: url }));
const reflection = () => createClient(ServerReflection, PROTOCOLS.grpc({ baseUrl: dev.url }));

async function ask(kind, value) {
  const questions = createAsyncIterable([{ messageRequest: { case: kind, value } }]);
  const [answer] = await Array.fromAsync(reflection().serverReflectionInfo(questions));
  return answer.messageResponse;
}

async function* askAndStay() {
  yield LIST_SERVICES;
  await new Promise(() => {});
}

beforeAll(async () => {
  const auth = { tokens: [{ subject: "unused", token: "probes-need-no-token-at-all" }] };
  dev = await launchDev({ config: { apps: { auth, server: { shutdownDelay: "2s", shutdownTimeout: "10m" } } } });
});
afterAll(() => dev.stop("SIGKILL"));

test.each(["/healthz", "/readyz", "/readyz?verbose"])("%s needs no token", async (path) => {
  expect(await rawHttp(dev.url + path)).toMatchObject({ status: 200, body: "ok\n" });
});

test("gRPC health knows the server and each service", async () => {
  for (const service of ["", ...PUBLIC_SERVICES.map(({ typeName }) => typeName)])
    expect((await health().check({ service })).status).toBe(Serving.SERVING);
  expect(await outcomeOf(() => health().check({ service: "other" }))).toBe("not_found");
  using watch = collect((options) => health().watch({ service: "other" }, options));
  await expect.poll(() => watch.messages, PATIENCE).toMatchObject([{ status: Serving.SERVICE_UNKNOWN }]);
});

test("reflection lists the public services, and nothing internal", async () => {
  const service = [...PUBLIC_SERVICES, Health, ServerReflection].map(({ typeName }) => ({ name: typeName }));
  expect((await ask("listServices", "")).value).toMatchObject({ service });
  const internal = await ask("fileContainingSymbol", "flyteapps.internal.v1.FeedService");
  expect(internal.value).toMatchObject({ errorCode: Code.NotFound });
});

test.each(PUBLIC_SERVICES)("reflection describes $typeName with all that it imports", async (service) => {
  for (const answer of [
    await ask("fileContainingSymbol", service.typeName),
    await ask("fileContainingSymbol", `${service.typeName}.${service.methods[0].name}`),
    await ask("fileByFilename", service.file.proto.name),
  ]) {
    const encoded = answer.case === "fileDescriptorResponse" ? answer.value.fileDescriptorProto : [];
    const files = encoded.map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
    expect(files[0].service.map(({ name }) => name)).toEqual([service.name]);
    expect(new Set(files.slice(1).map(({ name }) => name))).toEqual(
      new Set(files.flatMap(({ dependency }) => dependency)),
    );
  }
});

test.each([
  ["health", 100, (options) => health().watch({}, options)],
  ["reflection", 32, (options) => reflection().serverReflectionInfo(askAndStay(), options)],
])("%s takes %i streams at once, which leaves the rest to callers with tokens", async (_, cap, open) => {
  {
    using streams = new DisposableStack();
    const held = Array.from({ length: cap }, () => streams.use(collect<unknown>(open)));
    await expect.poll(() => held.every(({ messages }) => messages.length > 0), PATIENCE).toBe(true);
    expect(await outcomeOf(open)).toBe("unavailable");
  }
  await expect.poll(() => outcomeOf(open), PATIENCE).toBe("ok");
});

test("a control plane without its data plane is alive, not ready, and says why", async ({ onTestFinished }) => {
  using upstream = await serveOnLoopback((_, response) => response.writeHead(503).end());
  const server = await launchControlPlane(upstream.url, { ready: false });
  onTestFinished(async () => void (await server.stop()));
  expect(await rawHttp(`${server.url}/readyz`)).toMatchObject({
    status: 503,
    body: expect.stringContaining("data plane"),
  });
  expect((await health(server.url).check({})).status).toBe(Serving.NOT_SERVING);
});

test("at shutdown readiness fails first, and open probe streams do not hold it up", async () => {
  using watch = collect((options) => health().watch({}, options));
  using idle = collect((options) => reflection().serverReflectionInfo(askAndStay(), options));
  await expect.poll(() => [watch.messages.length, idle.messages.length], PATIENCE).toEqual([1, 1]);
  const stopped = dev.stop();
  await expect
    .poll(() => rawHttp(`${dev.url}/readyz`), PATIENCE)
    .toMatchObject({ status: 503, body: "shutting down\n" });
  expect((await rawHttp(`${dev.url}/healthz`)).status).toBe(200);
  for (const { ended } of [watch, idle]) expect(await ended).toMatchObject({ code: Code.Unavailable });
  expect(watch.messages.map(({ status }) => status)).toEqual([Serving.SERVING, Serving.NOT_SERVING]);
  expect(await stopped).toBe(0);
});
