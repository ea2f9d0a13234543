import type { HttpRequest } from "@flyte-apps/server";

/** Reads a body that is too small and too quick to count against its caller. Any other stays unread, and `then` gets none. */
export function readSmallBody(request: HttpRequest, maxBytes: number, then: (bytes?: Buffer) => void): void {
  if ("stream" in request) {
    const { stream } = request;
    // By then Node.js has taken in all the frames that came with the headers.
    setImmediate(() => {
      if (stream.destroyed) return;
      const isHere = stream.state.remoteClose === 1 && stream.readableLength < maxBytes;
      then(isHere ? (stream.read() ?? undefined) : undefined);
    });
  } else if (Number(request.headers["content-length"]) < maxBytes) {
    // Node.js bounds this body's size and time itself, and a connection has one such call at a time.
    const chunks: Buffer[] = [];
    request
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("end", () => then(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
  } else {
    then();
  }
}
