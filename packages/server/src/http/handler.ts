import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";

export type HttpRequest = IncomingMessage | Http2ServerRequest;
export type HttpResponse = ServerResponse | Http2ServerResponse;

/** Returns whether it took the request. */
export type HttpHandler = (request: HttpRequest, response: HttpResponse) => boolean;

export function pathOf(request: HttpRequest): string {
  const url = request.url ?? "";
  const query = url.indexOf("?");
  return query < 0 ? url : url.slice(0, query);
}

export function send(
  response: HttpResponse,
  status: number,
  headers: OutgoingHttpHeaders,
  body: Uint8Array | string = "",
): true {
  // Both protocols' responses have these methods, but their overloads do not unify.
  (response as ServerResponse).writeHead(status, headers).end(body);
  return true;
}

export function sendText(response: HttpResponse, status: number, text: string): true {
  const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return send(response, status, headers, `${text}\n`);
}
