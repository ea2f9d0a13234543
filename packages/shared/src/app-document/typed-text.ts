import { type Document, visit } from "yaml";
import { isRecord } from "../yaml-text.ts";

/** A scalar written without quotes. Only the field that holds it can say whether `1.10` is a number or text. */
export class Unquoted {
  readonly text: string;
  /** Written as in `!!int 1`, so it is not text in any field of a pod spec. */
  readonly hasTypeTag: boolean;

  constructor(text: string, hasTypeTag: boolean) {
    this.text = text;
    this.hasTypeTag = hasTypeTag;
  }
}

export function markUnquoted(document: Document): void {
  visit(document, {
    Scalar(place, node) {
      const isBare = node.type === "PLAIN" && !node.tag?.endsWith(":str");
      if (place !== "key" && isBare && typeof node.value === "string")
        node.value = new Unquoted(node.value, /:(int|float|bool)$/.test(node.tag ?? ""));
    },
  });
}

/** A scalar as it was typed, or undefined for anything else. */
export function textOf(value: unknown): string | undefined {
  if (value instanceof Unquoted) return value.text;
  return typeof value === "string" ? value : undefined;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof Unquoted);
}
