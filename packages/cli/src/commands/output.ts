import { type JsonValue, toJson } from "@bufbuild/protobuf";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { toYaml } from "@flyte-apps/shared/app-document";
import { escapeCharacter } from "../terminal-text.ts";
import type { Format } from "./flags.ts";
import { print } from "./terminal.ts";

export type DataFormat = "json" | "yaml";

export function isData(format: Format | undefined): format is DataFormat {
  return format === "json" || format === "yaml";
}

export function jsonOf(app: App): JsonValue {
  return toJson(AppSchema, app);
}

export function formatData(format: DataFormat, value: JsonValue, jsonIndent = 2): string {
  const text = format === "json" ? JSON.stringify(value, null, jsonIndent) : toYaml(value);
  // Both writers put these controls inside double quotes, but leave them unescaped.
  return text.replace(/\n$/, "").replace(/[\u007f-\u009f]/g, escapeCharacter);
}

export function printData(format: DataFormat, value: JsonValue): void {
  print([formatData(format, value)]);
}

/** One item of a stream: a line of JSON, or a YAML document. */
export function formatEvent(format: DataFormat, value: JsonValue): string {
  return `${format === "yaml" ? "---\n" : ""}${formatData(format, value, 0)}`;
}

/** A command given one thing prints it bare, and given several, a list. */
export function oneOrList(values: JsonValue[], asked: number): JsonValue {
  return asked === 1 ? (values[0] ?? null) : values;
}
