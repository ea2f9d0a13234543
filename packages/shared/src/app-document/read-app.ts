import type { JsonValue } from "@bufbuild/protobuf";
import { AppSchema } from "../api.ts";
import { parseYaml } from "../yaml-text.ts";
import { messageJson } from "./message-json.ts";
import type { Mistakes } from "./mistakes.ts";
import { markUnquoted } from "./typed-text.ts";

/** One value for each app in YAML or JSON. A document is one app or a list of them. */
export function appDocuments(text: string): unknown[] {
  return parseYaml(text, markUnquoted).flat();
}

/**
 * One of those values as strict protobuf JSON, or undefined if it is no map. A field with a mistake is left out, and
 * noted with its path.
 */
export function appJson(document: unknown, mistakes: Mistakes): JsonValue | undefined {
  return mistakes.attempt(() => messageJson(AppSchema, document, "", mistakes));
}
