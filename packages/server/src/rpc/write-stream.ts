import type { ServerResponse } from "node:http";
import { gzipSync } from "node:zlib";
import { type DescMessage, type Message, toBinary, toJsonString } from "@bufbuild/protobuf";
import { ConnectError } from "@connectrpc/connect";
import { COMPRESS_MIN_BYTES, connectEnd, envelope, FLAGS, grpcTrailers, grpcWebEnd } from "./framing.ts";
import { CALL_BYTES, type HttpCall } from "./http-call.ts";
import { encodingHeader } from "./read-message.ts";

/** A stream that connect-node has accepted. */
export interface AcceptedStream {
  protocolName: string;
  schema: DescMessage;
  messages: AsyncIterable<Message>;
}

/** This much may wait for the socket uncounted, so that small messages leave together. */
const UNSENT_BYTES = 8192;
/** A frame that many streams send takes memory once. It counts against each only when they keep it this long. */
const SHARED_MS = 1000;

/** The last message that was framed. One event for thousands of watchers is thereby encoded once. */
const last = { message: undefined as Message | undefined, frames: new Map<string, Buffer>() };

/**
 * Writes a stream's messages and its end. connect-node would pass each message through a chain of generators that
 * takes several times the memory of the connection, and would encode it for each reader.
 */
export async function writeStream(call: HttpCall, stream: AcceptedStream, headers: Record<string, string>) {
  const response = call.response as ServerResponse;
  const { protocolName, schema, messages } = stream;
  const json = headers["content-type"]?.endsWith("json") ?? false;
  const gzip = headers[encodingHeader(protocolName)] === "gzip";
  const format = `${json} ${gzip}`;
  const iterator = messages[Symbol.asyncIterator]();

  // A function of its own, so that a stream which waits keeps no message alive.
  function send({ done, value }: IteratorResult<Message>): boolean | Promise<boolean> {
    if (done) return false;
    if (last.message !== value) last.frames.clear();
    last.message = value;
    const shared = last.frames.get(format);
    const frame = shared ?? toFrame(schema, value, json, gzip);
    last.frames.set(format, frame);
    if (!response.headersSent) response.writeHead(200, headers);
    if (response.writableLength + frame.length > UNSENT_BYTES) return writeAndWait(call, frame, shared !== undefined);
    response.write(frame);
    return true;
  }

  let error: ConnectError | undefined;
  call.hold(0);
  try {
    while (await iterator.next().then(send));
  } catch (thrown) {
    error = ConnectError.from(thrown);
    await iterator.return?.();
  }
  call.hold(CALL_BYTES + response.writableLength);
  if (!response.headersSent) response.writeHead(200, headers);
  if (protocolName !== "grpc")
    return void response.end(protocolName === "connect" ? connectEnd(error) : grpcWebEnd(error));
  response.addTrailers(grpcTrailers(error));
  response.end();
}

function toFrame(schema: DescMessage, message: Message, json: boolean, gzip: boolean): Buffer {
  const bytes = json ? Buffer.from(toJsonString(schema, message)) : toBinary(schema, message);
  return gzip && bytes.length >= COMPRESS_MIN_BYTES
    ? envelope(FLAGS.gzip, gzipSync(bytes, { level: 1 }))
    : envelope(FLAGS.plain, bytes);
}

/** Resolves once the frame has left, or the stream is to end. */
function writeAndWait(call: HttpCall, frame: Buffer, isShared: boolean): Promise<true> {
  const { signal } = call.end;
  return new Promise((resolve) => {
    // Its handler still has the message too, decoded.
    const count = () => call.hold(2 * frame.length);
    const timer = isShared ? setTimeout(count, SHARED_MS) : undefined;
    const resume = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", resume);
      if (!signal.aborted) call.hold(0);
      resolve(true);
    };
    signal.addEventListener("abort", resume);
    (call.response as ServerResponse).write(frame, resume);
    if (!isShared) count();
  });
}
