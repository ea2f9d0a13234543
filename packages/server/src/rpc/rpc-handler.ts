import {
  Code,
  ConnectError,
  type ConnectRouter,
  type ConnectRouterOptions,
  createConnectRouter,
  createContextKey,
  createContextValues,
  type HandlerContext,
  type Interceptor,
} from "@connectrpc/connect";
import {
  compressionGzip,
  universalRequestFromNodeRequest,
  universalResponseToNodeResponse,
} from "@connectrpc/connect-node";
import { DECODE_OPTIONS, invalid, MAX_REQUEST_BYTES, messageOf, quote } from "@flyte-apps/shared";
import { type HttpRequest, type HttpResponse, pathOf, sendText } from "../http/handler.ts";
import type { ServerContext } from "../server-context.ts";
import { decodeRequest, messageInQuery } from "./decode-request.ts";
import { codeName, observeCalls } from "./observe.ts";
import { openEnvelope, readBody } from "./request-body.ts";

export interface RpcOptions {
  /** The `plane` label of its metrics. */
  plane: string;
  prefix?: string;
  routes: (router: ConnectRouter) => void;
  /** Runs before the body is read. Throws to refuse the call. */
  authenticate?: (context: HandlerContext) => void | Promise<void>;
  interceptors?: Interceptor[];
}

/** Returns whether the path was one of its own. `body` is for a caller who has read it already. */
export type RpcHandler = (request: HttpRequest, response: HttpResponse, body?: Promise<Buffer>) => boolean;

/** Below this, gzip costs more time than it saves, above all when one event goes to thousands of watchers. */
export const COMPRESS_MIN_BYTES = 8192;

const upload = createContextKey<{ request: HttpRequest; body?: Promise<Buffer> } | undefined>(undefined);

/** What calls get however they arrive, by socket or from within the process. */
export function routerOptions(serverContext: ServerContext, options: RpcOptions): ConnectRouterOptions {
  return {
    binaryOptions: DECODE_OPTIONS,
    jsonOptions: DECODE_OPTIONS,
    interceptors: [observeCalls(options.plane, serverContext), ...(options.interceptors ?? [])],
  };
}

export function createRpcHandler(serverContext: ServerContext, options: RpcOptions): RpcHandler {
  const router = createConnectRouter({
    ...routerOptions(serverContext, options),
    acceptCompression: [compressionGzip],
    compressMinBytes: COMPRESS_MIN_BYTES,
    readMaxBytes: MAX_REQUEST_BYTES,
    async requestGate(context) {
      const stopTimer = serverContext.metrics.rpcSeconds.startTimer();
      try {
        await options.authenticate?.(context);
        if (context.method.methodKind !== "bidi_streaming") await screen(context);
      } catch (error) {
        stopTimer({ plane: options.plane, method: context.method.name, code: codeName(error) });
        throw error;
      }
    },
  });
  options.routes(router);
  const handlers = new Map(router.handlers.map((handler) => [(options.prefix ?? "") + handler.requestPath, handler]));

  return (request, response, body) => {
    const handler = handlers.get(pathOf(request));
    if (!handler) return false;
    const pending = { request, body };
    const screened = async function* () {
      if (pending.body) yield await pending.body;
    };
    const serve = async () => {
      const values = createContextValues().set(upload, pending);
      const call = universalRequestFromNodeRequest(request, response, undefined, values);
      const answer = await handler(
        handler.method.methodKind === "bidi_streaming" ? call : { ...call, body: screened() },
      );
      await universalResponseToNodeResponse(answer, response);
    };
    serve().catch((error) => {
      serverContext.logger.debug({ error: messageOf(error) }, "a call broke off");
      if (response.headersSent) response.destroy();
      else sendText(response, 400, "malformed request");
    });
    return true;
  };
}

/** Reads and checks the call's one message before connect-node sees it. */
async function screen(context: HandlerContext): Promise<void> {
  const pending = context.values.get(upload);
  const { method, requestHeader: header } = context;
  if (!pending) return;
  if (context.requestMethod === "GET") {
    const query = new URL(context.url).searchParams;
    isGzip(query.get("compression"));
    decodeRequest(method.input, messageInQuery(query));
    return;
  }
  pending.body ??= readBody(pending.request, context.signal);
  const body = await pending.body;
  const json = /[/+]json/i.test(header.get("content-type") ?? "");
  if (context.protocolName === "connect" && method.methodKind === "unary") {
    decodeRequest(method.input, { bytes: body, json, gzip: isGzip(header.get("content-encoding")) });
  } else {
    const { bytes, compressed } = openEnvelope(body);
    const name = context.protocolName === "connect" ? "connect-content-encoding" : "grpc-encoding";
    if (!isGzip(header.get(name)) && compressed) throw invalid("request", `is compressed, but has no ${name}`);
    decodeRequest(method.input, { bytes, json, gzip: compressed });
  }
}

/** All three protocols ask for Unimplemented, on which a client may try again without compression. */
function isGzip(encoding: string | null): boolean {
  if (!encoding || encoding === "identity") return false;
  if (encoding === "gzip") return true;
  throw new ConnectError(`request: is compressed with ${quote(encoding)}; use gzip`, Code.Unimplemented);
}
