import { expect, test } from "vitest";
import { columnWidths, formatRow } from "./table.ts";

test("columns line up on screen after wide characters and combining marks", () => {
  const rows = ["山田", "🚀", "e\u0301", "abcde"].map((name) => [name, "|"]);
  expect(rows.map((row) => formatRow(row, columnWidths(rows)))).toEqual([
    "山田   |",
    "🚀     |",
    "e\u0301      |",
    "abcde  |",
  ]);
});
