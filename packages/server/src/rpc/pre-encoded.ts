import { create, type DescField, type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import type { HandlerContext } from "@connectrpc/connect";
import { DECODE_OPTIONS } from "@flyte-apps/shared";
import { isJson } from "./read-message.ts";

// protobuf-es copies unknown fields out as they are. So a binary answer can carry apps that are encoded already.

type Unknown = NonNullable<MessageShape<DescMessage>["$unknown"]>;

/** Shared, because it keeps its buffer, and growing one costs more than filling it. */
const writer = new BinaryWriter();

export function wantsJson({
  requestHeader,
  requestMethod,
  url,
}: Pick<HandlerContext, "requestHeader" | "requestMethod" | "url">): boolean {
  return requestMethod === "GET" ? new URL(url).searchParams.get("encoding") === "json" : isJson(requestHeader);
}

/** The values of a message field, from their encodings. They go as one piece, which the encoder need not copy as it grows. */
export function encodedField({ number }: DescField, values: Uint8Array[]): Unknown {
  for (const [index, bytes] of values.entries()) {
    // The encoder writes the first tag.
    if (index > 0) writer.tag(number, WireType.LengthDelimited);
    writer.bytes(bytes);
  }
  return values.length > 0 ? [{ no: number, wireType: WireType.LengthDelimited, data: writer.finish() }] : [];
}

/** An answer made of encoded fields. They are decoded only for a caller who wants JSON. */
export function preEncoded<D extends DescMessage>(
  schema: D,
  fields: Unknown | undefined,
  json: boolean,
  message: MessageShape<D> = create(schema),
): MessageShape<D> {
  message.$unknown = fields;
  return json ? fromBinary(schema, toBinary(schema, message), DECODE_OPTIONS) : message;
}

/** The same for a whole answer. */
export function fromEncoded<D extends DescMessage>(schema: D, bytes: Uint8Array, json: boolean): MessageShape<D> {
  return json
    ? fromBinary(schema, bytes, DECODE_OPTIONS)
    : preEncoded(schema, fromBinary(EmptySchema, bytes).$unknown, false);
}
