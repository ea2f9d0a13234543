import stringWidth from "string-width";
import { safeLine } from "../terminal-text.ts";
import { print, type Style, styled } from "./terminal.ts";

export type TableCell = string | { text: string; style: Style };

const textOf = (cell: TableCell) => safeLine(typeof cell === "string" ? cell : cell.text).replaceAll("\t", " ");

/** Pads each cell but the last to its column's width on screen. Any text is safe here. */
export function formatRow(row: TableCell[], widths: number[] = []): string {
  const cells = row.map((cell, column) => {
    const text = textOf(cell);
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(text)));
    return (typeof cell === "string" ? text : styled(cell.style, text)) + padding;
  });
  return cells.join("  ").trimEnd();
}

export function columnWidths(rows: TableCell[][], atLeast: number[] = []): number[] {
  const widths = [...atLeast];
  for (const row of rows) {
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, stringWidth(textOf(cell)));
  }
  return widths;
}

export function heading(...titles: string[]): TableCell[] {
  return titles.map((text) => ({ text, style: "bold" }));
}

export function printTable(rows: TableCell[][]): void {
  const widths = columnWidths(rows);
  print(rows.map((row) => formatRow(row, widths)));
}
