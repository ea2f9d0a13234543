import { expect, test } from "vitest";
import { LogBuffer, MAX_CHARACTERS, MAX_LINE_LENGTH } from "./log-buffer.ts";

test("long lines are cut, and the oldest go when the text outgrows its bound", () => {
  const buffer = new LogBuffer();
  for (let at = 0; at < 300; at++) buffer.add({ text: "x".repeat(MAX_LINE_LENGTH + 500) });
  expect(buffer.lines.at(-1)).toMatchObject({
    serial: 299,
    text: expect.stringMatching(/x… \(500 more characters\)$/),
  });
  expect(buffer.lines.map(({ text }) => text).join("").length).toBeLessThanOrEqual(MAX_CHARACTERS);
  expect(buffer.dropped + buffer.lines.length).toBe(300);
});
