import { gunzipSync } from "node:zlib";
import { type DescMessage, fromBinary, fromJsonString, type MessageShape } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { ConnectError } from "@connectrpc/connect";
import {
  DECODE_OPTIONS,
  invalid,
  MAX_POD_SPEC_DEPTH,
  MAX_REQUEST_BYTES,
  MAX_REQUEST_FIELDS,
  messageOf,
} from "@flyte-apps/shared";
import { tooLarge } from "./framing.ts";

/** About what one decoded field takes. */
const FIELD_BYTES = 100;
/** A request this small cannot hold enough fields to matter. */
const UNCOUNTED_BYTES = 1024;

export interface EncodedMessage {
  bytes: Buffer;
  json: boolean;
  gzip: boolean;
}

/** The message in a Connect GET's query. */
export function messageInQuery(query: URLSearchParams): EncodedMessage {
  return {
    bytes: Buffer.from(query.get("message") ?? "", query.get("base64") === "1" ? "base64url" : "utf8"),
    json: query.get("encoding") === "json",
    gzip: query.get("compression") === "gzip",
  };
}

/**
 * Decodes a request or refuses it with InvalidArgument. connect-node would call the same faults Internal or
 * ResourceExhausted, which Flyte's SDK retries, and would let 4 MiB of empty messages grow to hundreds.
 * `onHold` hears how much memory the result will take, unless that is little.
 */
export function decodeRequest<D extends DescMessage>(
  schema: D,
  message: EncodedMessage,
  onHold?: (bytes: number) => void,
): MessageShape<D> {
  try {
    const bytes = message.gzip && message.bytes.length > 0 ? inflate(message.bytes) : message.bytes;
    if (bytes.length > MAX_REQUEST_BYTES) throw tooLarge();
    if (bytes.length >= UNCOUNTED_BYTES) {
      const fields = message.json ? countJsonValues(bytes) : countFields(schema, bytes, DECODE_OPTIONS.recursionLimit);
      if (fields > MAX_REQUEST_FIELDS) throw invalid("request", `has more than ${MAX_REQUEST_FIELDS} fields`);
      // The bytes are held once decoded, and once encoded again for the next hop.
      onHold?.(2 * bytes.length + fields * FIELD_BYTES);
    }
    return message.json
      ? fromJsonString(schema, new TextDecoder().decode(bytes), { ...DECODE_OPTIONS, ignoreUnknownFields: true })
      : fromBinary(schema, bytes, DECODE_OPTIONS);
  } catch (error) {
    if (error instanceof ConnectError) throw error;
    if (/recursion depth|call stack/.test(messageOf(error))) {
      throw invalid("request", `is nested too deeply: a pod spec may have ${MAX_POD_SPEC_DEPTH} levels`);
    }
    // The decoder's message can quote the request.
    const detail = holdsSecret(schema) ? "" : `: ${messageOf(error).slice(0, 300)}`;
    throw invalid("request", `is not a valid ${schema.typeName}${detail}`);
  }
}

function holdsSecret(schema: DescMessage, seen = new Set<DescMessage>()): boolean {
  if (seen.has(schema)) return false;
  seen.add(schema);
  return schema.fields.some(
    ({ proto, message }) => proto.options?.debugRedact || (message && holdsSecret(message, seen)),
  );
}

function inflate(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_REQUEST_BYTES });
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : invalid("request", `is not valid gzip: ${messageOf(error)}`);
  }
}

/** An upper bound: it also counts these marks inside strings. */
function countJsonValues(bytes: Buffer): number {
  let count = 0;
  for (const mark of Buffer.from(",[{"))
    for (let at = bytes.indexOf(mark); at >= 0 && count <= MAX_REQUEST_FIELDS; at = bytes.indexOf(mark, at + 1))
      count++;
  return count;
}

/** Walks the encoding without building it. For a map entry, `schema` is that of its value. */
function countFields(schema: DescMessage, bytes: Uint8Array, depthLeft: number, isMapEntry = false): number {
  if (depthLeft < 0) throw new Error("maximum recursion depth reached");
  const reader = new BinaryReader(bytes);
  let count = 0;
  for (; reader.pos < reader.len && count <= MAX_REQUEST_FIELDS; count++) {
    const [number, wireType] = reader.tag();
    const field = isMapEntry ? undefined : schema.fields.find((candidate) => candidate.number === number);
    const nested = isMapEntry && number === 2 ? schema : field?.message;
    if (nested && wireType === WireType.LengthDelimited) {
      count += countFields(nested, reader.bytes(), depthLeft - 1, field?.fieldKind === "map");
    } else {
      reader.skip(wireType, number);
    }
  }
  return count;
}
