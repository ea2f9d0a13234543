import type { IncomingHttpHeaders } from "node:http";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { type EncodedMessage, type HttpResponse, messageInQuery, openEnvelope, send } from "@flyte-apps/server";

/** One way to frame a Get and its answer. */
export interface GetProtocol {
  /** Tells its requests from the same bytes in another protocol. */
  name: string;
  encoding: "binary" | "json";
  /** May throw. */
  unwrap(request: Buffer): EncodedMessage;
  reply(response: HttpResponse, message: Uint8Array): void;
}

function connect(encoding: GetProtocol["encoding"], gzip: boolean): GetProtocol {
  const type = encoding === "json" ? "application/json" : "application/proto";
  return {
    name: `${encoding} ${gzip} `,
    encoding,
    unwrap: (bytes) => ({ bytes, json: encoding === "json", gzip }),
    reply: (response, message) =>
      send(response, 200, { "content-type": type, "content-length": message.length }, message),
  };
}

function grpc(gzip: boolean): GetProtocol {
  return {
    name: `grpc ${gzip} `,
    encoding: "binary",
    unwrap(request) {
      const { bytes, compressed } = openEnvelope(request);
      if (compressed && !gzip) throw new Error("compressed with no encoding");
      return { bytes, json: false, gzip: compressed };
    },
    reply(response, message) {
      if (gzip || response.req.headers["grpc-accept-encoding"]?.includes("gzip"))
        response.setHeader("grpc-encoding", "gzip");
      response.addTrailers({ "grpc-status": "0" });
      send(response, 200, { "content-type": "application/grpc+proto" }, encodeEnvelope(0, message));
    },
  };
}

const byCompression = (make: (gzip: boolean) => GetProtocol) =>
  new Map<unknown, GetProtocol>([
    [undefined, make(false)],
    ["gzip", make(true)],
  ]);
const BINARY = byCompression((gzip) => connect("binary", gzip));
const JSON_TEXT = byCompression((gzip) => connect("json", gzip));
const GRPC = byCompression(grpc);

const isAbsentOr = (pattern: RegExp, header: unknown) => header === undefined || pattern.test(String(header));

export function hasPlainDeadline(headers: IncomingHttpHeaders): boolean {
  return (
    isAbsentOr(/^[1-9]\d{0,8}$/, headers["connect-timeout-ms"]) &&
    isAbsentOr(/^[1-9]\d{0,7}[HMSmun]$/, headers["grpc-timeout"])
  );
}

/** Undefined for what connect-node should answer. */
export function protocolOfPost(headers: IncomingHttpHeaders, httpVersion: number): GetProtocol | undefined {
  switch (headers["content-type"]) {
    case "application/proto":
      return BINARY.get(headers["content-encoding"]);
    case "application/json":
    case "application/json; charset=utf-8":
      return JSON_TEXT.get(headers["content-encoding"]);
    case "application/grpc":
    case "application/grpc+proto":
      return httpVersion === 2 ? GRPC.get(headers["grpc-encoding"]) : undefined;
    default:
      return undefined;
  }
}

/** A Connect GET. Throws for what connect-node should answer. */
export function readQuery(search: string): [GetProtocol, EncodedMessage] {
  const query = new URLSearchParams(search);
  const encoding = query.get("encoding");
  const variants = encoding === "json" ? JSON_TEXT : encoding === "proto" ? BINARY : undefined;
  const protocol = variants?.get(query.get("compression") ?? undefined);
  if (!protocol) throw new Error("unknown encoding or compression");
  return [protocol, messageInQuery(query)];
}
