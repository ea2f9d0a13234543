import type { ConnectError } from "@connectrpc/connect";
import { invalid, MAX_REQUEST_BYTES } from "@flyte-apps/shared";
import { codeName } from "./observe.ts";

export const ENVELOPE_BYTES = 5;
export const FLAGS = { plain: 0, gzip: 1, connectEnd: 2, grpcWebTrailers: 0x80 };
/** Below this, gzip costs more time than it saves. */
export const COMPRESS_MIN_BYTES = 8192;

export function tooLarge() {
  return invalid("request", `is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB`);
}

/** A message as gRPC, gRPC-Web and Connect's streams carry it. */
export function envelope(flags: number, message: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(ENVELOPE_BYTES + message.length);
  bytes.writeUInt8(flags);
  bytes.writeUInt32BE(message.length, 1);
  bytes.set(message, ENVELOPE_BYTES);
  return bytes;
}

/** The one message in a gRPC, gRPC-Web or Connect streaming body. */
export function openEnvelope(body: Buffer): { bytes: Buffer; compressed: boolean } {
  if (body.length < ENVELOPE_BYTES) throw invalid("request", "is cut short before its message");
  const promised = body.readUInt32BE(1);
  const sent = body.length - ENVELOPE_BYTES;
  if (promised > MAX_REQUEST_BYTES) throw tooLarge();
  if (promised !== sent) throw invalid("request", `announces one message of ${promised} bytes, but holds ${sent}`);
  if (body.readUInt8(0) > FLAGS.gzip) throw invalid("request", "has unknown envelope flags");
  return { bytes: body.subarray(ENVELOPE_BYTES), compressed: body[0] === FLAGS.gzip };
}

export function grpcTrailers(error?: ConnectError): Record<string, string> {
  if (!error) return { "grpc-status": "0" };
  const message = encodeURIComponent(error.rawMessage.toWellFormed());
  return { ...Object.fromEntries(error.metadata), "grpc-message": message, "grpc-status": String(error.code) };
}

export function grpcWebEnd(error?: ConnectError): Buffer {
  const lines = Object.entries(grpcTrailers(error)).map(([name, value]) => `${name}: ${value}\r\n`);
  return envelope(FLAGS.grpcWebTrailers, Buffer.from(lines.join("")));
}

export function connectEnd(error?: ConnectError): Buffer {
  const end = error && {
    error: { code: codeName(error), message: error.rawMessage },
    metadata: Object.fromEntries(Array.from(error.metadata, ([name, value]) => [name, [value]])),
  };
  return envelope(FLAGS.connectEnd, Buffer.from(JSON.stringify(end ?? {})));
}
