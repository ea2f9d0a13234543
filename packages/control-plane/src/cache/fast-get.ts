import {
  appKey,
  COMPRESS_MIN_BYTES,
  checkId,
  decodeRequest,
  type EncodedMessage,
  endSpan,
  type HttpHandler,
  type HttpRequest,
  type HttpResponse,
  isTracing,
  messageInQuery,
  type RpcHandler,
  type Runtime,
  readBody,
  rpcName,
  send,
  startServerSpan,
} from "@flyte-apps/shared";
import { AppService, GetRequestSchema } from "@flyte-apps/shared/api";
import { LRUCache } from "lru-cache";
import type { Authenticator } from "../access/authenticator.ts";
import { type Caller, mayRead } from "../access/caller.ts";
import type { AppReader } from "./app-reader.ts";

interface Target {
  key: string;
  project: string;
  json: boolean;
}

const METHOD = rpcName(AppService.method.get);
const PATH = `/${METHOD}`;
const QUERY_PREFIX = `${PATH}?`;
const MAX_REQUEST_BYTES = 1024;
const IS_JSON = new Map([
  ["application/proto", false],
  ["application/json", true],
  ["application/json; charset=utf-8", true],
]);

/**
 * Answers cache hits in Connect's unary protocol with ready bytes, several times faster than connect-node.
 * It never refuses anything: whatever is not a plain, permitted hit goes to `ordinary`.
 */
export function fastGet(
  reader: AppReader,
  authenticator: Authenticator,
  ordinary: RpcHandler,
  { metrics }: Runtime,
): HttpHandler {
  // Pollers send the same bytes again and again, and unzipping them costs more than all the rest.
  const targets = new LRUCache<string, Target>({ max: 20_000 });
  const seconds = metrics.rpcSeconds.labels({ plane: "control", method: "Get", code: "ok" });

  function targetOf(spelling: string, message: () => EncodedMessage | undefined): Target | undefined {
    const known = targets.get(spelling);
    if (known) return known;
    try {
      const encoded = message();
      const { identifier } = (encoded && decodeRequest(GetRequestSchema, encoded)) ?? {};
      if (!encoded || identifier?.case !== "appId") return undefined;
      const id = checkId(identifier.value, "app_id");
      const target = { key: appKey(id), project: id.project, json: encoded.json };
      targets.set(spelling, target);
      return target;
    } catch {
      return undefined;
    }
  }

  function answer(
    request: HttpRequest,
    response: HttpResponse,
    caller: Caller,
    target: Target | undefined,
    started: number,
  ): boolean {
    if (!target || !mayRead(caller, target.project)) return false;
    const encoding = target.json ? "json" : "binary";
    const body = reader.peek(target.key, (entry) => entry[encoding].length < COMPRESS_MIN_BYTES)?.[encoding];
    if (!body) return false;
    const span = isTracing() && startServerSpan(METHOD, (name) => request.headers[name]?.toString());
    const type = target.json ? "application/json" : "application/proto";
    send(response, 200, { "content-type": type, "content-length": body.length }, body);
    seconds.observe((performance.now() - started) / 1000);
    if (span) endSpan(span);
    return true;
  }

  return (request, response) => {
    const { method, url = "", headers } = request;
    const isQuery = method === "GET" && url.startsWith(QUERY_PREFIX) && url.length < MAX_REQUEST_BYTES;
    if (!isQuery && !(method === "POST" && url === PATH)) return false;
    const started = performance.now();
    const caller = authenticator.known(headers.authorization);
    const timeout = headers["connect-timeout-ms"];
    if (!caller || (timeout !== undefined && !/^[1-9]\d{0,8}$/.test(String(timeout)))) return false;
    if (isQuery)
      return answer(
        request,
        response,
        caller,
        targetOf(url, () => plainQuery(url)),
        started,
      );

    const json = IS_JSON.get(headers["content-type"] ?? "");
    const gzip = headers["content-encoding"] === "gzip";
    if (json === undefined || (!gzip && headers["content-encoding"] !== undefined)) return false;
    const body = readBody(request);
    const fallThrough = () => ordinary(request, response, body);
    body.then((bytes) => {
      const spelling = bytes.length < MAX_REQUEST_BYTES && `${+json}${+gzip}${bytes.toString("latin1")}`;
      const target = spelling ? targetOf(spelling, () => ({ bytes, json, gzip })) : undefined;
      if (!answer(request, response, caller, target, started)) fallThrough();
    }, fallThrough);
    return true;
  };
}

function plainQuery(url: string): EncodedMessage | undefined {
  const query = new URLSearchParams(url.slice(QUERY_PREFIX.length));
  const isPlain =
    ["json", "proto"].includes(query.get("encoding") ?? "") && [null, "gzip"].includes(query.get("compression"));
  return isPlain ? messageInQuery(query) : undefined;
}
