import {
  type DescField,
  type DescMessage,
  fromJson,
  isMessage,
  type JsonValue,
  type Message,
  ScalarType,
  toJson,
} from "@bufbuild/protobuf";
import { StructSchema } from "@bufbuild/protobuf/wkt";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { parseAllDocuments } from "yaml";
import { isObject, restoreEnv } from "../data/env-values.ts";

/** Where a pod spec wants text, though people write numbers there. */
const POD_TEXT = new Set(["env", "command", "args", "requests", "limits", "nodeSelector"]);

/** One App from YAML or JSON. `base` supplies hidden env values, and the fields that our protos do not know. */
export function parseApp(text: string, base: App): App {
  const [typed, literal] = [readDocument(text, "core"), readDocument(text, "failsafe")];
  const json = restoreEnv(messageJson(AppSchema, { typed, literal }, ""), toJson(AppSchema, base));
  const app = fromJson(AppSchema, json);
  keepUnknownFields(app, base);
  return app;
}

function readDocument(text: string, schema: string): JsonValue {
  const documents = parseAllDocuments(text, { schema, merge: true, prettyErrors: true, logLevel: "error" });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw error;
  const values = documents.map((document) => document.toJS()).filter(Boolean);
  if (values.length > 1) throw new Error(`This holds ${values.length} documents; deploy one app at a time.`);
  return values[0] ?? {};
}

/** A value read twice, because only its field can say whether `1.10` is a number or text. */
interface Reading {
  typed: JsonValue;
  literal: JsonValue;
}

function mapChildren({ typed, literal }: Reading, convert: (child: Reading, key: string) => JsonValue): JsonValue {
  const child = (value: JsonValue, key: string) =>
    convert({ typed: value, literal: (literal as Record<string, JsonValue>)[key] ?? value }, key);
  if (Array.isArray(typed)) return typed.map((item, at) => child(item, String(at)));
  return isObject(typed)
    ? Object.fromEntries(Object.entries(typed).map(([key, item]) => [key, child(item, key)]))
    : typed;
}

function messageJson(schema: DescMessage, reading: Reading, path: string): JsonValue {
  if (schema.typeName === StructSchema.typeName) return podJson(reading, false);
  if (schema.typeName.startsWith("google.protobuf.")) return reading.typed;
  if (!isObject(reading.typed)) throw new Error(`${path || "The app"}: must be a map`);
  return mapChildren(reading, (child, key) => {
    const at = path ? `${path}.${key}` : key;
    const field = schema.fields.find(({ name, jsonName }) => key === name || key === jsonName);
    if (!field) throw new Error(`${at}: unknown field`);
    if (child.typed === null) return null;
    if (field.fieldKind !== "list" && field.fieldKind !== "map") return itemJson(field, child, at);
    if (field.fieldKind === "list" && !Array.isArray(child.typed)) throw new Error(`${at}: must be a list`);
    return mapChildren(child, (item, index) => itemJson(field, item, `${at}[${index}]`));
  });
}

function itemJson(field: DescField, reading: Reading, path: string): JsonValue {
  if (field.message) return messageJson(field.message, reading, path);
  return field.scalar === ScalarType.STRING ? reading.literal : reading.typed;
}

function podJson(reading: Reading, isText: boolean): JsonValue {
  if (typeof reading.typed !== "object") return isText ? reading.literal : reading.typed;
  return mapChildren(reading, (child, key) => podJson(child, key !== "valueFrom" && (isText || POD_TEXT.has(key))));
}

function keepUnknownFields(edited: Message, base: Message): void {
  if (base.$unknown) edited.$unknown = base.$unknown;
  const unwrap = (value: unknown) => (isObject(value) && "case" in value ? value.value : value);
  for (const [key, value] of Object.entries(base)) {
    const [to, from] = [unwrap(Reflect.get(edited, key)), unwrap(value)];
    if (isMessage(to) && isMessage(from) && to.$typeName === from.$typeName) keepUnknownFields(to, from);
  }
}
