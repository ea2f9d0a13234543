import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createRouterTransport } from "@connectrpc/connect";
import { loadConfig } from "@flyte-apps/cli/config";
import { createLogger, createServerContext, inProcessTransport, preEncoded, routerOptions } from "@flyte-apps/server";
import { AppService } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";

const { get, list } = AppService.method;
const ID = { project: "p", domain: "d", name: "web" };
const PAGE = { apps: [{ metadata: { id: ID } }], token: "next" };
const never = () => new Promise(() => {});

function transports(handlers) {
  const context = createServerContext(loadConfig(undefined, {}), createLogger("silent"));
  const options = { plane: "data", routes: (router) => router.service(AppService, handlers) };
  return [
    inProcessTransport(context, options),
    createRouterTransport(options.routes, { router: routerOptions(context, options) }),
  ];
}

const outcomeOf = (call) =>
  call.then(
    ({ message, header }) => ({ message, mark: header.get("mark") }),
    ({ code, rawMessage, metadata, isWireError }) => ({ code, rawMessage, isWireError, mark: metadata.get("mark") }),
  );

function encodedPage() {
  const bytes = toBinary(list.output, create(list.output, PAGE));
  return preEncoded(list.output, fromBinary(EmptySchema, bytes).$unknown, false);
}

test.for([
  [
    "an answer",
    get,
    {
      get({ identifier }, { requestHeader, responseHeader }) {
        responseHeader.set("mark", requestHeader.get("mark"));
        return { app: { metadata: { id: identifier.value } } };
      },
    },
  ],
  ["a refusal", get, { get: () => Promise.reject(new ConnectError("gone", Code.NotFound, { mark: "1:1:1" })) }],
  ["a bug", get, { get: () => Promise.reject(new TypeError("a secret detail")) }],
  ["a method that is left out", get, {}],
  ["an answer that is encoded already", list, { list: encodedPage }],
  ["an answer that is wanted encoded", { ...list, output: EmptySchema }, { list: () => PAGE }],
])("%s reaches a caller in the same process as it would one that is sent it", async ([, method, handlers]) => {
  const request = method === get ? { identifier: { case: "appId", value: ID } } : {};
  const [direct, encoded] = await Promise.all(
    transports(handlers).map((transport) => outcomeOf(transport.unary(method, undefined, 0, { mark: "a" }, request))),
  );
  expect(direct).toEqual(encoded);
});

test("a call ends at its deadline or its caller's word, whatever the handler does, and the handler is told", async () => {
  const signals = [];
  const [transport] = transports({
    get: (_, { signal }) => signals.push(signal) && never(),
    list: (_, { signal }) => signals.push(signal) && {},
  });
  await expect(transport.unary(get, undefined, 1, {}, {})).rejects.toMatchObject({ code: Code.DeadlineExceeded });
  const caller = new AbortController();
  const call = transport.unary(get, caller.signal, 0, {}, {});
  caller.abort();
  await expect(call).rejects.toMatchObject({ code: Code.Canceled });
  await expect(transport.unary(get, caller.signal, 0, {}, {})).rejects.toMatchObject({ code: Code.Canceled });
  await transport.unary(list, undefined, 0, {}, {});
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
});
