import type { IncomingHttpHeaders } from "node:http";
import { gzipSync } from "node:zlib";
import {
  COMPRESS_MIN_BYTES,
  type EncodedMessage,
  envelope,
  FLAGS,
  grpcTrailers,
  grpcWebEnd,
  type HttpResponse,
  messageInQuery,
  openEnvelope,
  send,
} from "@flyte-apps/server";
import type { BodyFormat } from "./get-cache.ts";

/** One way to frame a Get and its answer. */
export interface GetProtocol extends BodyFormat {
  /** May throw. */
  unwrap(request: Buffer): EncodedMessage;
  reply(response: HttpResponse, body: Uint8Array): void;
}

/** Whether the request says that it is compressed, and whether a large answer may be. */
interface Gzip {
  request: boolean;
  answer: boolean;
}

/** Neither encoding of an answer begins with this byte. */
const GZIP_MAGIC = 0x1f;

function connect(encoding: "binary" | "json", gzip: Gzip): GetProtocol {
  const type = encoding === "json" ? "application/json" : "application/proto";
  return {
    name: `${encoding} ${gzip.request} ${gzip.answer} `,
    unwrap: (bytes) => ({ bytes, json: encoding === "json", gzip: gzip.request }),
    bodyOf: ({ [encoding]: message }) =>
      gzip.answer && message.length >= COMPRESS_MIN_BYTES ? gzipSync(message) : message,
    reply(response, body) {
      if (body[0] === GZIP_MAGIC) response.setHeader("content-encoding", "gzip");
      send(response, 200, { "content-type": type, "content-length": body.length }, body);
    },
  };
}

function grpc(family: "grpc" | "grpc-web", gzip: Gzip): GetProtocol {
  const headers = { "content-type": `application/${family}+proto`, ...(gzip.answer && { "grpc-encoding": "gzip" }) };
  return {
    name: `${family} ${gzip.request} ${gzip.answer} `,
    unwrap(request) {
      const { bytes, compressed } = openEnvelope(request);
      if (compressed && !gzip.request) throw new Error("compressed with no encoding");
      return { bytes, json: false, gzip: compressed };
    },
    bodyOf({ binary }) {
      const isLarge = gzip.answer && binary.length >= COMPRESS_MIN_BYTES;
      const message = isLarge ? envelope(FLAGS.gzip, gzipSync(binary)) : envelope(FLAGS.plain, binary);
      // Copied, because a small buffer is a view that keeps a larger one alive.
      return new Uint8Array(family === "grpc" ? message : Buffer.concat([message, grpcWebEnd()]));
    },
    reply(response, body) {
      if (family === "grpc") response.addTrailers(grpcTrailers());
      send(response, 200, family === "grpc" ? headers : { "content-length": body.length, ...headers }, body);
    },
  };
}

/** Picks a protocol's variant by the request's encoding and those it accepts. Undefined for an unknown encoding. */
function byCompression(make: (gzip: Gzip) => GetProtocol) {
  const [plain, gzipped] = [false, true].map((request) => [false, true].map((answer) => make({ request, answer })));
  return (encoding: unknown, accepted: unknown) => {
    const answer = accepted ? /(^|,)\s*gzip\s*(,|$)/.test(String(accepted)) : encoding === "gzip";
    return (encoding === undefined ? plain : encoding === "gzip" ? gzipped : undefined)?.[Number(answer)];
  };
}

const BINARY = byCompression((gzip) => connect("binary", gzip));
const JSON_TEXT = byCompression((gzip) => connect("json", gzip));
const GRPC = byCompression((gzip) => grpc("grpc", gzip));
const GRPC_WEB = byCompression((gzip) => grpc("grpc-web", gzip));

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
      return BINARY(headers["content-encoding"], headers["accept-encoding"]);
    case "application/json":
    case "application/json; charset=utf-8":
      return JSON_TEXT(headers["content-encoding"], headers["accept-encoding"]);
    case "application/grpc":
    case "application/grpc+proto":
      return httpVersion === 2 ? GRPC(headers["grpc-encoding"], headers["grpc-accept-encoding"]) : undefined;
    case "application/grpc-web":
    case "application/grpc-web+proto":
      return GRPC_WEB(headers["grpc-encoding"], headers["grpc-accept-encoding"]);
    default:
      return undefined;
  }
}

/** The same for a Connect GET, with its message. */
export function readQuery(search: string, headers: IncomingHttpHeaders): [GetProtocol | undefined, EncodedMessage] {
  const query = new URLSearchParams(search);
  const encoding = query.get("encoding");
  const variant = encoding === "json" ? JSON_TEXT : encoding === "proto" ? BINARY : undefined;
  return [variant?.(query.get("compression") ?? undefined, headers["accept-encoding"]), messageInQuery(query)];
}
