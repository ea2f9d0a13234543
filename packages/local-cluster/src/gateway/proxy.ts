import { type ClientRequest, request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { Socket } from "node:net";
import type { Address } from "../kubelet/ports.ts";

const HOP_BY_HOP = ["connection", "http2-settings", "keep-alive", "proxy-connection", "te", "upgrade"];

/**
 * An app may answer before it has read a body, as with 413, and close. Node drops a socket whose write fails, with
 * that answer unread. This one ignores such failures, and learns of the close when it reads.
 */
class AppSocket extends Socket {
  override _write(chunk: unknown, encoding: BufferEncoding, done: () => void): void {
    super._write(chunk, encoding, () => done());
  }

  override _writev(chunks: { chunk: unknown; encoding: BufferEncoding }[], done: () => void): void {
    super._writev?.(chunks, () => done());
  }
}

export function withoutHopByHop(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** A server may ignore an offer to upgrade. Clients such as Java's offer h2c with every request, body or not. */
export function acceptsUpgrade({ headers }: IncomingMessage): boolean {
  const hasBody = Number(headers["content-length"]) > 0 || "transfer-encoding" in headers;
  return !hasBody && headers.upgrade?.toLowerCase() !== "h2c";
}

/** Opens the same request to the app, on a connection of its own: the app could be closing a kept one just now. */
export function forward(
  request: IncomingMessage,
  sent: IncomingHttpHeaders,
  address: Address,
  upgrade: boolean,
  signal: AbortSignal,
): ClientRequest {
  const headers = {
    ...(upgrade ? sent : withoutHopByHop(sent)),
    "x-forwarded-for": request.socket.remoteAddress ?? "",
    "x-forwarded-proto": "http",
  };
  const createConnection = () => new AppSocket().setNoDelay().connect(address);
  return httpRequest({ method: request.method, path: request.url, headers, createConnection, signal });
}

/** The status line and headers of a response, for a socket that `node:http` has let go of. */
export function rawHead({ statusCode, statusMessage, rawHeaders }: IncomingMessage): string {
  const fields = rawHeaders.map((text, i) => (i % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join("");
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${fields}\r\n`;
}
