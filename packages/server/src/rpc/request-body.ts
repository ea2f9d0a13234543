import { Code, ConnectError } from "@connectrpc/connect";
import { invalid, MAX_REQUEST_BYTES } from "@flyte-apps/shared";
import type { HttpRequest } from "../http/handler.ts";
import { ENVELOPE_BYTES, tooLarge } from "./framing.ts";

const UPLOAD_TIMEOUT_MS = 30_000;
const MAX_BODY_BYTES = MAX_REQUEST_BYTES + ENVELOPE_BYTES;
/** Many clients read no answer before they have sent all, and would see only a broken pipe. */
const MAX_DISCARDED_BYTES = 16 * MAX_REQUEST_BYTES;
/** What a chunk costs beside its bytes, which matters when they come one by one. */
const CHUNK_OVERHEAD_BYTES = 200;

/** Buffers one request, within limits on its size and its time. `onHold` hears how much memory that takes. */
export function readBody(request: HttpRequest, signal: AbortSignal, onHold: (bytes: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let isOversized = Number(request.headers["content-length"]) > MAX_BODY_BYTES;
    const finish = (error?: unknown) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      request.off("data", onData).off("end", finish).off("close", onClose).pause();
      if (isOversized) reject(tooLarge());
      else if (error) reject(error);
      else resolve(Buffer.concat(chunks));
      // An error made within `onData` keeps it alive, and with it these.
      chunks.length = 0;
    };
    const onData = (chunk: Buffer) => {
      size += chunk.length;
      isOversized ||= size > MAX_BODY_BYTES;
      if (isOversized) chunks.length = 0;
      else chunks.push(chunk);
      onHold(isOversized ? 0 : size + chunks.length * CHUNK_OVERHEAD_BYTES);
      if (size > MAX_DISCARDED_BYTES) finish();
    };
    const onAbort = () => finish(signal.reason);
    const onClose = () => finish(new ConnectError("the request was cut off", Code.Canceled));
    const timer = setTimeout(() => finish(invalid("request", "did not arrive in full within 30s")), UPLOAD_TIMEOUT_MS);
    request.on("data", onData).on("end", finish).on("close", onClose).resume();
    if (signal.aborted) onAbort();
    else signal.addEventListener("abort", onAbort);
  });
}
