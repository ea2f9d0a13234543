import { gzipSync } from "node:zlib";
import { create, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { AppSchema, CreateRequestSchema, SpecSchema } from "@flyte-apps/shared/api";
import { nodeApp } from "../../support/apps.ts";
import type { RawMessage } from "./raw-call.ts";

const MIB = 2 ** 20;
const { pod, container } = SpecSchema.field;

const field = (number: number, bytes: Uint8Array) =>
  Buffer.from(new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(bytes).finish());
const inSpec = (bytes: Buffer) =>
  field(CreateRequestSchema.field.app.number, field(AppSchema.field.spec.number, bytes));
const json = (text: string) => ({ bytes: Buffer.from(text), json: true });

/** A pod spec whose one value is a list in a list, `depth` times over. */
function nestedPod(depth: number): Buffer {
  let value = Buffer.alloc(0);
  for (let level = 0; level < depth; level++) value = field(6, field(1, value));
  const struct = field(1, Buffer.concat([field(1, Buffer.from("x")), field(2, value)]));
  return inSpec(field(pod.number, field(pod.message.field.podSpec.number, struct)));
}

const nestedJson = (depth: number) =>
  json(`{"app":{"spec":{"pod":{"podSpec":{"x":${"[".repeat(depth)}${"]".repeat(depth)}}}}}}`);

export const GOOD = Buffer.from(
  toBinary(
    CreateRequestSchema,
    create(CreateRequestSchema, { app: nodeApp({ project: "p", domain: "d", name: "a" }) }),
  ),
);
export const OVERSIZED = { bytes: Buffer.alloc(24 * MIB) };
/** 1 GiB in gzip members of 1 MiB each. */
export const BOMB = { bytes: Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB)))), gzip: true };
const emptyEnvVar = field(container.message.field.env.number, Buffer.alloc(0));
export const FLOOD = { bytes: inSpec(field(container.number, Buffer.alloc(3 * MIB, emptyEnvVar))) };

export const BAD_MESSAGES: [what: string, message: RawMessage, cause: RegExp][] = [
  ["24 MiB", OVERSIZED, /larger than 4 MiB/],
  ["one byte too many", { bytes: Buffer.alloc(4 * MIB + 1) }, /larger than 4 MiB/],
  ["a gzip bomb", BOMB, /larger than 4 MiB/],
  ["truncated gzip", { bytes: gzipSync(GOOD).subarray(0, 40), gzip: true }, /not valid gzip/],
  ["plain bytes called gzip", { bytes: GOOD, gzip: true }, /not valid gzip/],
  ["deep nesting", { bytes: nestedPod(5000) }, /nested too deeply/],
  ["deep nesting in JSON", nestedJson(50_000), /nested too deeply/],
  ["deeply nested groups", { bytes: Buffer.alloc(MIB, 0x7b) }, /nested too deeply/],
  ["a flood of empty messages", FLOOD, /more than \d+ fields/],
  ["a flood of unknown fields", { bytes: Buffer.alloc(3 * MIB, Buffer.from([0x78, 0])) }, /more than \d+ fields/],
  ["a flood in JSON", json(`{"app":{"spec":{"container":{"env":[${"{},".repeat(MIB)}{}]}}}}`), /more than \d+ fields/],
  ["a truncated message", { bytes: GOOD.subarray(0, -20) }, /not a valid flyteidl2\.app\.CreateRequest/],
  ["noise", { bytes: Buffer.alloc(64, 0xff) }, /not a valid flyteidl2\.app\.CreateRequest/],
  ["text that is not UTF-8", { bytes: inSpec(field(container.number, field(1, Buffer.from([0xc3])))) }, /not a valid/],
  ["truncated JSON", json('{"app":{"spec"'), /not a valid flyteidl2\.app\.CreateRequest/],
  ["JSON of the wrong shape", json('{"app":[1]}'), /not a valid flyteidl2\.app\.CreateRequest/],
  ["a malformed timeout", { bytes: GOOD, headers: { "connect-timeout-ms": "x", "grpc-timeout": "x" } }, /timeout/],
];
