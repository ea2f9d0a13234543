import { expect, test } from "vitest";
import { LogBuffer, MAX_CHARACTERS, MAX_LINE_LENGTH } from "./log-buffer.ts";

const line = (nanos, message) => ({ timestamp: { seconds: 1n, nanos }, message });

test("long lines are cut, and the oldest go when the text outgrows its bound", () => {
  const buffer = new LogBuffer();
  for (let at = 0; at < 300; at++) buffer.add("pod", line(at, "x".repeat(MAX_LINE_LENGTH + 500)));
  expect(buffer.lines.at(-1)).toMatchObject({
    serial: 299,
    text: expect.stringMatching(/x… \(500 more characters\)$/),
  });
  expect(buffer.lines.map(({ text }) => text).join("").length).toBeLessThanOrEqual(MAX_CHARACTERS);
  expect(buffer.dropped + buffer.lines.length).toBe(300);
});

test("a backlog sent again adds only what is new for each replica", () => {
  const buffer = new LogBuffer();
  buffer.add("a", line(5, "first"));
  buffer.add("a", line(5, "same instant"));
  buffer.resume();
  buffer.add("b", line(1, "other replica"));
  buffer.add("a", line(5, "first"));
  buffer.add("a", line(6, "new"));
  expect(buffer.lines.map(({ text }) => text)).toEqual(["first", "same instant", "other replica", "new"]);
});
