import type { Readable } from "node:stream";
import { invalid, unavailable } from "../errors.ts";
import { MAX_REQUEST_BYTES } from "../limits.ts";

const ENVELOPE_BYTES = 5;
const UPLOAD_TIMEOUT_MS = 30_000;
/** Small requests never wait on this, so a flood of large ones starves only its own kind. */
const SMALL_BYTES = 64 * 1024;
const LARGE_BUDGET_BYTES = 8 * MAX_REQUEST_BYTES;
let largeBytesHeld = 0;

export function tooLarge() {
  return invalid("request", `is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB`);
}

/** Buffers one request, within limits on its size, its time and what all uploads hold together. */
export function readBody(request: Readable, signal?: AbortSignal): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let held = 0;
    const finish = (error?: unknown) => {
      largeBytesHeld -= held;
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      request.off("data", onData).off("end", finish).pause();
      if (error) reject(error);
      else resolve(Buffer.concat(chunks));
    };
    const onData = (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= SMALL_BYTES) return;
      held += chunk.length;
      largeBytesHeld += chunk.length;
      if (size > MAX_REQUEST_BYTES + ENVELOPE_BYTES) finish(tooLarge());
      else if (largeBytesHeld > LARGE_BUDGET_BYTES) finish(unavailable("too many large requests at once"));
    };
    const onAbort = () => finish(signal?.reason);
    const timer = setTimeout(() => finish(invalid("request", "did not arrive in full within 30s")), UPLOAD_TIMEOUT_MS);
    request.on("data", onData).on("end", finish);
    if (signal?.aborted) onAbort();
    else signal?.addEventListener("abort", onAbort);
  });
}

/** The one message in a gRPC, gRPC-Web or Connect streaming body. */
export function openEnvelope(body: Buffer): { bytes: Buffer; compressed: boolean } {
  if (body.length < ENVELOPE_BYTES) throw invalid("request", "is cut short before its message");
  const promised = body.readUInt32BE(1);
  const sent = body.length - ENVELOPE_BYTES;
  if (promised > MAX_REQUEST_BYTES) throw tooLarge();
  if (promised !== sent) throw invalid("request", `announces one message of ${promised} bytes, but holds ${sent}`);
  if (body.readUInt8(0) > 1) throw invalid("request", "has unknown envelope flags");
  return { bytes: body.subarray(ENVELOPE_BYTES), compressed: body[0] === 1 };
}
