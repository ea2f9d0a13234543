import type { JsonValue } from "@bufbuild/protobuf";
import { parse } from "yaml";
import { invalid } from "../errors.ts";
import { MAX_POD_SPEC_DEPTH } from "../limits.ts";
import { isMap, Unquoted } from "./typed-text.ts";

/** Where a PodSpec holds only text, though people write numbers and booleans there. */
export const TEXT_FIELDS = new Set([
  ...["name", "key", "value", "values", "image", "command", "args", "secretName", "subPath"],
  ...["requests", "limits", "overhead", "sizeLimit", "divisor"],
  ...["labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes"],
]);

/** A pod spec has no schema here, so unquoted scalars take their YAML types, except in fields known to be text. */
export function podSpecJson(podSpec: unknown, path: string): JsonValue {
  if (!isMap(podSpec)) throw invalid(path, "must be a map");

  function convert(value: unknown, isText: boolean, depth: number): JsonValue {
    if (value instanceof Unquoted) return isText && !value.hasTypeTag ? value.text : typed(value.text);
    if (!isMap(value) && !Array.isArray(value)) return value as JsonValue;
    if (depth > MAX_POD_SPEC_DEPTH) throw invalid(path, `is nested deeper than ${MAX_POD_SPEC_DEPTH} levels`);
    if (Array.isArray(value)) return value.map((item) => convert(item, isText, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, convert(child, isText || TEXT_FIELDS.has(key), depth + 1)]),
    );
  }
  return convert(podSpec, false, 1);
}

/** YAML 1.1 comes first because kubectl reads it: `defaultMode: 0644` is octal and `readOnly: yes` is true. */
function typed(text: string): JsonValue {
  if (!/^[-+]?\w[\w.+-]*$/.test(text)) return text;
  const readings = [parse(text, { version: "1.1" }), parse(text, { version: "1.2" })];
  return readings.find((value) => typeof value === "boolean" || Number.isFinite(value)) ?? text;
}
