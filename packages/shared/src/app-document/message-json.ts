import type { DescField, DescMessage, JsonObject, JsonValue } from "@bufbuild/protobuf";
import { ScalarType } from "@bufbuild/protobuf";
import { DurationSchema, StructSchema } from "@bufbuild/protobuf/wkt";
import { AppSchema, KeyValuePairSchema, MetaSchema, Resources_ResourceEntrySchema } from "../api.ts";
import { invalid } from "../errors.ts";
import { fold, suggestion } from "../similar-names.ts";
import type { Mistakes } from "./mistakes.ts";
import { podSpecJson } from "./pod-spec.ts";
import { durationJson, enumJson, scalarJson } from "./scalars.ts";
import { isMap, textOf } from "./typed-text.ts";

/** The server writes these, so a file saved from `get -o yaml` does not go stale. */
const IGNORED: DescField[] = [AppSchema.field.status, MetaSchema.field.revision];

/** Lists of these may be written as a map, whose keys go to the field named here. */
const KEYED_BY = new Map<DescMessage, string>([
  [KeyValuePairSchema, "key"],
  [Resources_ResourceEntrySchema, "name"],
]);

/** Turns what a person typed into strict protobuf JSON, by the message's schema. Errors name the path. */
export function messageJson(schema: DescMessage, value: unknown, path: string, mistakes: Mistakes): JsonValue {
  if (schema.typeName === DurationSchema.typeName) return durationJson(value, path);
  if (schema.typeName === StructSchema.typeName) return podSpecJson(value, path);
  const names = schema.fields.filter(({ deprecated }) => !deprecated).map(({ jsonName }) => jsonName);
  if (!isMap(value))
    throw invalid(path || "the document", `must be a map with fields among ${names.join(", ")}`, textOf(value));

  const json: JsonObject = {};
  const given = new Map<object, string>();
  for (const [key, child] of Object.entries(value)) {
    mistakes.attempt(() => {
      const at = path ? `${path}.${key}` : key;
      const field = schema.fields.find(({ name }) => fold(name) === fold(key));
      if (!field) throw invalid(at, `unknown field; ${suggestion(key, names)}`);
      if (child === null || IGNORED.includes(field)) return;
      const rival = given.get(field.oneof ?? field);
      if (rival) throw invalid(at, `cannot be given together with ${rival}`);
      given.set(field.oneof ?? field, key);
      json[field.jsonName] = fieldJson(field, child, at, mistakes);
    });
  }
  return json;
}

function fieldJson(field: DescField, value: unknown, path: string, mistakes: Mistakes): JsonValue {
  /** A list of the one item, or an empty one after a mistake. */
  const item = (typed: unknown, at: string) => mistakes.attempt(() => [itemJson(field, typed, at, mistakes)]) ?? [];
  if (field.fieldKind === "map") {
    if (!isMap(value)) throw invalid(path, "must be a map");
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, typed]) => item(typed ?? "", `${path}.${key}`).map((json) => [key, json])),
    );
  }
  if (field.fieldKind !== "list") return itemJson(field, value, path, mistakes);
  if (Array.isArray(value)) return value.flatMap((typed, index) => item(typed, `${path}[${index}]`));
  const keyField = field.message && KEYED_BY.get(field.message);
  if (!keyField || !isMap(value)) throw invalid(path, keyField ? "must be a list or a map" : "must be a list");
  return Object.entries(value).flatMap(([key, typed]) => item({ [keyField]: key, value: typed }, `${path}.${key}`));
}

function itemJson(field: DescField, value: unknown, path: string, mistakes: Mistakes): JsonValue {
  if (field.message) return messageJson(field.message, value, path, mistakes);
  if (field.enum) return enumJson(field.enum, value, path);
  return scalarJson(field.scalar ?? ScalarType.STRING, value, path);
}
