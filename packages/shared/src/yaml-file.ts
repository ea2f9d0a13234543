import { readFileSync } from "node:fs";
import { type Document, parseAllDocuments } from "yaml";
import { messageOf, SetupError } from "./errors.ts";

/**
 * The non-empty documents of a YAML or JSON file, or given its bytes, of standard input. Every scalar but null
 * is the text that was typed, so `1.10` and `007` survive until the reader knows which type the field has.
 * `prepare` may change each parsed document before it becomes plain values.
 */
export function readYamlFile(path: string | Uint8Array, prepare?: (document: Document) => void): unknown[] {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(
      path instanceof Uint8Array ? path : readFileSync(path),
    );
    return parseAllDocuments(text, { schema: "failsafe", customTags: ["null"], merge: true })
      .map((document) => {
        if (document.errors[0]) throw document.errors[0];
        prepare?.(document);
        return document.toJS();
      })
      .filter((value) => value !== null && value !== "");
  } catch (error) {
    throw new SetupError(`${typeof path === "string" ? path : "standard input"}: ${yamlProblem(error)}`);
  }
}

/** The cause and its line. The rest of the parser's message quotes the text, which may hold a secret. */
export function yamlProblem(error: unknown): string {
  return messageOf(error).replace(/:?\n.*/s, "");
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
