import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient, createRouterTransport } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { loadConfig } from "@flyte-apps/cli/config";
import { dialInProcess, startControlPlane } from "@flyte-apps/control-plane";
import { createLogger, createServerContext, startServer } from "@flyte-apps/server";
import { beforeAll, expect, test, vi } from "vitest";
import { PUBLIC_SERVICES } from "../../packages/control-plane/src/services/public-routes.ts";
import {
  Health,
  HealthCheckResponse_ServingStatus as Serving,
} from "../../packages/shared/src/gen/grpc/health/v1/health_pb.ts";
import { ServerReflection } from "../../packages/shared/src/gen/grpc/reflection/v1/reflection_pb.ts";
import { ServerReflection as AlphaReflection } from "../../packages/shared/src/gen/grpc/reflection/v1alpha/reflection_pb.ts";
import { outcomeOf, PATIENCE } from "../support/access.ts";
import { collect, PROTOCOLS } from "../support/client.ts";
import { fakeDataPlane } from "../support/fake-data-plane.ts";
import { rawHttp } from "../support/raw-http.ts";

const LIST_SERVICES = { messageRequest: { case: "listServices", value: "" } } as const;

let server: Awaited<ReturnType<typeof start>>;
const health = (url = server.url) => createClient(Health, PROTOCOLS.grpc({ baseUrl: url }));
const reflection = (version = ServerReflection) => createClient(version, PROTOCOLS.grpc({ baseUrl: server.url }));

async function ask(kind, value, version?) {
  const questions = createAsyncIterable([{ messageRequest: { case: kind, value } }]);
  const [answer] = await Array.fromAsync(reflection(version).serverReflectionInfo(questions));
  return answer.messageResponse;
}

async function* askAndStay() {
  yield LIST_SERVICES;
  await new Promise(() => {});
}

/** A control plane in this process, whose API needs a token. */
async function start(dataPlane, shutdownDelay) {
  const config = loadConfig(undefined, {
    FLYTE_APPS_AUTH_TOKENS: "[{subject: unused, token: probes-need-no-token-at-all}]",
    FLYTE_APPS_SERVER_HOST: "127.0.0.1",
    FLYTE_APPS_SERVER_SHUTDOWN_DELAY: shutdownDelay,
    FLYTE_APPS_SERVER_SHUTDOWN_TIMEOUT: "10m",
  });
  const context = createServerContext(config, createLogger("silent"));
  const plane = startControlPlane(context, dialInProcess(createRouterTransport(dataPlane.routes)), "unused");
  const { port, close } = await startServer(context, { port: 0, planes: [plane] });
  return { url: `http://127.0.0.1:${port}`, close };
}

beforeAll(async () => {
  server = await start(fakeDataPlane(), "1s");
  await vi.waitUntil(async () => (await rawHttp(`${server.url}/readyz`)).status === 200, PATIENCE);
});

test.each(["/healthz", "/readyz", "/readyz?verbose"])("%s needs no token", async (path) => {
  expect(await rawHttp(server.url + path)).toMatchObject({ status: 200, body: "ok\n" });
});

test("gRPC health knows the server and each service", async () => {
  for (const service of ["", ...PUBLIC_SERVICES.map(({ typeName }) => typeName)])
    expect((await health().check({ service })).status).toBe(Serving.SERVING);
  expect(await outcomeOf(() => health().check({ service: "other" }))).toBe("not_found");
  using watch = collect((options) => health().watch({ service: "other" }, options));
  await expect.poll(() => watch.messages, PATIENCE).toMatchObject([{ status: Serving.SERVICE_UNKNOWN }]);
});

test.each([ServerReflection, AlphaReflection])(
  "$typeName lists the public services, and nothing internal",
  async (version) => {
    const service = [...PUBLIC_SERVICES, Health, ServerReflection, AlphaReflection].map(({ typeName }) => ({
      name: typeName,
    }));
    expect((await ask("listServices", "", version)).value).toMatchObject({ service });
    const internal = await ask("fileContainingSymbol", "flyteapps.internal.v1.FeedService", version);
    expect(internal.value).toMatchObject({ errorCode: Code.NotFound });
  },
);

test.each([...PUBLIC_SERVICES, AlphaReflection])(
  "reflection describes $typeName with all that it imports",
  async (service) => {
    for (const answer of [
      await ask("fileContainingSymbol", service.typeName),
      await ask("fileContainingSymbol", `${service.typeName}.${service.methods[0].name}`),
      await ask("fileByFilename", service.file.proto.name),
    ]) {
      const encoded = answer.case === "fileDescriptorResponse" ? answer.value.fileDescriptorProto : [];
      const files = encoded.map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
      expect(files[0].service.map(({ name }) => name)).toEqual(service.file.services.map(({ name }) => name));
      expect(new Set(files.slice(1).map(({ name }) => name))).toEqual(
        new Set(files.flatMap(({ dependency }) => dependency)),
      );
    }
  },
);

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
  const dataPlane = fakeDataPlane();
  dataPlane.setDown(true);
  const { url, close } = await start(dataPlane, "0");
  onTestFinished(close);
  expect((await rawHttp(`${url}/healthz`)).status).toBe(200);
  expect(await rawHttp(`${url}/readyz`)).toMatchObject({ status: 503, body: expect.stringContaining("data plane") });
  expect((await health(url).check({})).status).toBe(Serving.NOT_SERVING);
});

test("at shutdown readiness fails first, and open probe streams do not hold it up", async () => {
  using watch = collect((options) => health().watch({}, options));
  using idle = collect((options) => reflection().serverReflectionInfo(askAndStay(), options));
  await expect.poll(() => [watch.messages.length, idle.messages.length], PATIENCE).toEqual([1, 1]);
  const stopped = server.close();
  await expect
    .poll(() => rawHttp(`${server.url}/readyz`), PATIENCE)
    .toMatchObject({ status: 503, body: "shutting down\n" });
  expect((await rawHttp(`${server.url}/healthz`)).status).toBe(200);
  for (const { ended } of [watch, idle]) expect(await ended).toMatchObject({ code: Code.Unavailable });
  expect(watch.messages.map(({ status }) => status)).toEqual([Serving.SERVING, Serving.NOT_SERVING]);
  await expect(stopped).resolves.toBeUndefined();
});
