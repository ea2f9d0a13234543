import { createHash } from "node:crypto";
import { clone, toBinary } from "@bufbuild/protobuf";
import { isRecord } from "@flyte-apps/shared";
import { type Meta, MetaSchema, type Spec, Spec_DesiredState, SpecSchema } from "@flyte-apps/shared/api";

/** Encoders write maps in the order of their keys, and messages in the order of their schema. */
function sortKeys<T>(value: T): T {
  if (Array.isArray(value)) return value.map(sortKeys) as T;
  if (!isRecord(value) || value instanceof Uint8Array) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key])])) as T;
}

/** The same for specs that differ only in the order of map keys or in their desired state. */
export function specHash(spec: Spec): string {
  const bytes = toBinary(SpecSchema, sortKeys({ ...spec, desiredState: Spec_DesiredState.UNSPECIFIED }));
  return createHash("sha256").update(bytes).digest("hex").slice(0, 16);
}

/** What metadata holds beside the id and the revision, in base64. */
export function encodeDescription(metadata: Meta): string {
  const description = Object.assign(clone(MetaSchema, metadata), { id: undefined, revision: 0n });
  return Buffer.from(toBinary(MetaSchema, sortKeys(description))).toString("base64");
}
