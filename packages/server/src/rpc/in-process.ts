import {
  create,
  type DescMessage,
  type DescMethod,
  type DescMethodUnary,
  fromBinary,
  type Message,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  createHandlerContext,
  createRouterTransport,
  type HandlerContext,
  type Interceptor,
  type Transport,
  type UnaryResponse,
} from "@connectrpc/connect";
import { errorFromJson, errorToJson } from "@connectrpc/connect/protocol-connect";
import { DECODE_OPTIONS, unlessAborted } from "@flyte-apps/shared";
import type { ServerContext } from "../server-context.ts";
import { rpcName } from "./observe.ts";
import { type RpcOptions, routerOptions } from "./rpc-handler.ts";

type UnaryHandler = (request: Message, context: HandlerContext) => unknown;

/** One error for all, since making a stack trace is a good part of such a call. */
const CALL_IS_OVER = new ConnectError("the call is over", Code.Canceled);

/**
 * Reaches the routes from within the process. A unary call's messages are handed over as they are, so neither side may
 * change one. In all else the caller sees what it would over a socket.
 */
export function inProcessTransport(serverContext: ServerContext, options: RpcOptions): Transport {
  const router = routerOptions(serverContext, options);
  const handlers = new Map<string, { method: DescMethod; handler: UnaryHandler }>();
  const encoding = createRouterTransport(
    (connect) =>
      options.routes({
        ...connect,
        service(service, implementation) {
          for (const method of service.methods) {
            const handler = (implementation as Record<string, UnaryHandler>)[method.localName]?.bind(implementation);
            if (handler) handlers.set(rpcName(method), { method, handler });
          }
          return connect.service(service, implementation);
        },
      }),
    { router, transport: { binaryOptions: DECODE_OPTIONS } },
  );

  return {
    stream: encoding.stream,
    async unary(method, signal, timeoutMs, header, input, values) {
      const served = handlers.get(rpcName(method));
      if (!served) return encoding.unary(method, signal, timeoutMs, header, input, values);
      const context = createHandlerContext({
        service: method.parent,
        method: served.method,
        protocolName: "connect",
        requestMethod: "POST",
        url: `http://localhost/${rpcName(method)}`,
        timeoutMs: timeoutMs || undefined,
        requestSignal: signal,
        requestHeader: header,
      });
      try {
        const answer = invoke(served.handler, create(method.input, input), context, router.interceptors);
        const response = await unlessAborted(answer, context.signal).catch((reason) => {
          throw ConnectError.from(reason, Code.Canceled);
        });
        const { message } = response;
        // An answer may be encoded already, and a caller may want one left so.
        const isAsWanted = method.output === served.method.output && !message.$unknown;
        const wanted = isAsWanted
          ? message
          : fromBinary(method.output, toBinary(served.method.output, message), DECODE_OPTIONS);
        return { ...response, method, message: wanted as MessageShape<typeof method.output> };
      } finally {
        context.abort(CALL_IS_OVER);
      }
    },
  };
}

async function invoke(
  handler: UnaryHandler,
  message: Message,
  context: HandlerContext,
  interceptors: Interceptor[] = [],
) {
  const { service, signal, url, requestMethod, requestHeader, responseHeader, responseTrailer, values } = context;
  const common = { stream: false, service, method: context.method as DescMethodUnary } as const;
  const serve: ReturnType<Interceptor> = async () => ({
    ...common,
    message: create(common.method.output, (await handler(message, context)) as MessageInitShape<DescMessage>),
    header: responseHeader,
    trailer: responseTrailer,
  });
  const call = interceptors.reduceRight((next, interceptor) => interceptor(next), serve);
  try {
    signal.throwIfAborted();
    const request = { ...common, message, signal, url, requestMethod, header: requestHeader, contextValues: values };
    return (await call(request)) as UnaryResponse;
  } catch (thrown) {
    // Callers tell the other side's refusal from a broken link by its having been sent.
    const error = ConnectError.from(thrown);
    throw errorFromJson(errorToJson(error, undefined), error.metadata, new ConnectError(error.rawMessage, error.code));
  }
}
