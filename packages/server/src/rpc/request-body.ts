import type { Readable } from "node:stream";
import { Code, ConnectError } from "@connectrpc/connect";
import { invalid, MAX_REQUEST_BYTES, unavailable } from "@flyte-apps/shared";

const ENVELOPE_BYTES = 5;
const UPLOAD_TIMEOUT_MS = 30_000;
/** Small requests need no slot, so a flood of large ones holds up only its own kind. */
const SMALL_BYTES = 64 * 1024;
const LARGE_SLOTS = 8;
/** Many clients read no answer before they have sent all, and would see only a broken pipe. */
const MAX_DISCARDED_BYTES = 16 * MAX_REQUEST_BYTES;
/** Uploads past the small size, in order of arrival. The first hold the slots, and the rest are paused. */
const largeUploads = new Set<Readable>();
const slotHolders = () => largeUploads.values().take(LARGE_SLOTS).toArray();

export function tooLarge() {
  return invalid("request", `is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB`);
}

/** Buffers one request, within limits on its size, its time and what all uploads hold together. */
export function readBody(request: Readable, signal?: AbortSignal): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const isOversized = () => size > MAX_REQUEST_BYTES + ENVELOPE_BYTES;
    const leaveLine = () => {
      if (largeUploads.delete(request)) for (const upload of slotHolders()) upload.resume();
    };
    const finish = (error?: unknown) => {
      leaveLine();
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      request.off("data", onData).off("end", finish).off("close", onClose).pause();
      if (isOversized()) reject(tooLarge());
      else if (error) reject(error);
      else resolve(Buffer.concat(chunks));
    };
    const onData = (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (isOversized()) {
        chunks.length = 0;
        leaveLine();
        if (size > MAX_DISCARDED_BYTES) finish();
      } else if (size > SMALL_BYTES) {
        largeUploads.add(request);
        if (!slotHolders().includes(request)) request.pause();
      }
    };
    const onAbort = () => finish(signal?.reason);
    const onClose = () => finish(new ConnectError("the request was cut off", Code.Canceled));
    const onTimeout = () =>
      finish(
        request.isPaused()
          ? unavailable("too many large requests at once")
          : invalid("request", "did not arrive in full within 30s"),
      );
    const timer = setTimeout(onTimeout, UPLOAD_TIMEOUT_MS);
    request.on("data", onData).on("end", finish).on("close", onClose);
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
