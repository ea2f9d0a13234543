import { type ClientRequest, request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { Address } from "../kubelet/ports.ts";

const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "te", "upgrade"];

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** Opens the same request to the app, on a connection of its own: a kept one could be closing just now. */
export function forward(
  request: IncomingMessage,
  address: Address,
  upgrade: boolean,
  signal: AbortSignal,
): ClientRequest {
  const headers = {
    ...(upgrade ? request.headers : endToEnd(request.headers)),
    "x-forwarded-for": request.socket.remoteAddress ?? "",
    "x-forwarded-proto": "http",
  };
  return httpRequest({ ...address, method: request.method, path: request.url, headers, agent: false, signal });
}

/** The status line and headers of a response, for a socket that `node:http` has let go of. */
export function rawHead({ statusCode, statusMessage, rawHeaders }: IncomingMessage): string {
  const fields = rawHeaders.map((text, i) => (i % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join("");
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${fields}\r\n`;
}
