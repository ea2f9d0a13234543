import type { Message } from "@bufbuild/protobuf";
import { Code, ConnectError, type HandlerContext } from "@connectrpc/connect";
import { invalid, quote } from "@flyte-apps/shared";
import { CallerQueues } from "../limits/caller-queues.ts";
import { decodeRequest, type EncodedMessage, messageInQuery } from "./decode-request.ts";
import { openEnvelope } from "./framing.ts";
import { CALL_BYTES, type HttpCall } from "./http-call.ts";

const LARGE_BYTES = 128 * 1024;
const MAX_GZIP_RATIO = 1024;
/** One can take tens of milliseconds, in which the process serves nobody else. */
const largeDecodes = new CallerQueues(1, "large or compressed request");

export function isJson(header: Headers): boolean {
  return /[/+]json/i.test(header.get("content-type") ?? "");
}

export function isEnveloped({ protocolName, method }: HandlerContext): boolean {
  return protocolName !== "connect" || method.methodKind !== "unary";
}

/** The header that names the compression of enveloped messages. */
export function encodingHeader(protocolName: string): string {
  return protocolName === "connect" ? "connect-content-encoding" : "grpc-encoding";
}

/** Reads, checks and decodes a call's one message. */
export async function readMessage(call: HttpCall, context: HandlerContext): Promise<Message> {
  const encoded = context.requestMethod === "GET" ? inQuery(call) : inBody(await call.takeBody(), context);
  const decode = () => {
    call.hold(CALL_BYTES);
    return decodeRequest(context.method.input, encoded, (bytes) => {
      call.requestBytes = bytes;
      call.hold(CALL_BYTES);
      call.end.signal.throwIfAborted();
    });
  };
  const mayBeLarge = encoded.bytes.length * (encoded.gzip ? MAX_GZIP_RATIO : 1) > LARGE_BYTES;
  return mayBeLarge ? largeDecodes.run(call.caller, call.end.signal, decode) : decode();
}

function inQuery({ request }: HttpCall): EncodedMessage {
  const query = new URL(request.url ?? "", "http://localhost").searchParams;
  isGzip(query.get("compression"));
  return messageInQuery(query);
}

function inBody(body: Buffer, context: HandlerContext): EncodedMessage {
  const header = context.requestHeader;
  const json = isJson(header);
  if (!isEnveloped(context)) return { bytes: body, json, gzip: isGzip(header.get("content-encoding")) };
  const { bytes, compressed } = openEnvelope(body);
  const name = encodingHeader(context.protocolName);
  if (!isGzip(header.get(name)) && compressed) throw invalid("request", `is compressed, but has no ${name}`);
  return { bytes, json, gzip: compressed };
}

/** All three protocols ask for Unimplemented, on which a client may try again without compression. */
function isGzip(encoding: string | null): boolean {
  if (!encoding || encoding === "identity") return false;
  if (encoding === "gzip") return true;
  throw new ConnectError(`request: is compressed with ${quote(encoding)}; use gzip`, Code.Unimplemented);
}
