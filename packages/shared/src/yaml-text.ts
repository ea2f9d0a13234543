import { type Document, parseAllDocuments } from "yaml";
import { messageOf } from "./errors.ts";

/**
 * The non-empty documents in YAML or JSON. Every scalar but null is the text that was typed, so `1.10` and `007`
 * survive until the reader knows which type the field has. `prepare` may change each before it becomes plain values.
 */
export function parseYaml(text: string, prepare?: (document: Document) => void): unknown[] {
  return parseAllDocuments(text, { schema: "failsafe", customTags: ["null"], merge: true })
    .map((document) => {
      // The parser's message goes on to quote the text, which may hold a secret.
      if (document.errors[0]) throw new Error(messageOf(document.errors[0]).replace(/:?\n.*/s, ""));
      prepare?.(document);
      return document.toJS();
    })
    .filter((value) => value !== null && value !== "");
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
