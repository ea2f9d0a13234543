import { styleText } from "node:util";
import { type JsonValue, toJson } from "@bufbuild/protobuf";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { Document, visit } from "yaml";
import { escapeCharacter, safeLine } from "../terminal-text.ts";
import type { Format } from "./flags.ts";
import { print, type Style } from "./terminal.ts";

export type Cell = string | { text: string; style: Style };
export type DataFormat = "json" | "yaml";

export function isData(format: Format | undefined): format is DataFormat {
  return format === "json" || format === "yaml";
}

export function appJson(app: App): JsonValue {
  return toJson(AppSchema, app);
}

export function formatData(format: DataFormat, value: JsonValue, jsonIndent = 2): string {
  const text = format === "json" ? JSON.stringify(value, null, jsonIndent) : toYaml(value);
  // Both writers put these controls inside double quotes, but leave them unescaped.
  return text.replace(/\n$/, "").replace(/[\u007f-\u009f]/g, escapeCharacter);
}

function toYaml(value: JsonValue): string {
  const document = new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // As a block, text that begins with white space may not read back the same.
      if (typeof node.value === "string" && /^\s/.test(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true });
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

const textOf = (cell: Cell) => safeLine(typeof cell === "string" ? cell : cell.text).replaceAll("\t", " ");

/** Pads each cell but the last to its column's width. Any text is safe here. */
export function formatRow(row: Cell[], widths: number[] = []): string {
  const cells = row.map((cell, column) => {
    const text = textOf(cell);
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - text.length));
    return (typeof cell === "string" ? text : styleText(cell.style, text)) + padding;
  });
  return cells.join("  ").trimEnd();
}

export function columnWidths(rows: Cell[][], atLeast: number[] = []): number[] {
  const widths = [...atLeast];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
  }
  return widths;
}

export function heading(...titles: string[]): Cell[] {
  return titles.map((text) => ({ text, style: "bold" }));
}

export function printTable(rows: Cell[][]): void {
  const widths = columnWidths(rows);
  print(rows.map((row) => formatRow(row, widths)));
}
