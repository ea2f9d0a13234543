import { type DescEnum, type JsonValue, ScalarType } from "@bufbuild/protobuf";
import { parseDuration } from "../duration.ts";
import { invalid, quote } from "../errors.ts";
import { fold, suggestion } from "../similar-names.ts";
import { textOf } from "./typed-text.ts";

const MAX_UINT32 = 2 ** 32 - 1;
const MAX_DURATION_MS = 10 * 365 * 24 * 3_600_000;

export function scalarJson(type: ScalarType, value: unknown, path: string): JsonValue {
  const text = textOf(value);
  if (type === ScalarType.BOOL) {
    if (/^(true|yes|on)$/i.test(text ?? "")) return true;
    if (/^(false|no|off)$/i.test(text ?? "")) return false;
    throw invalid(path, "must be true or false", text);
  }
  if (type === ScalarType.UINT32) {
    if (/^\d+(\.0+)?$/.test(text ?? "") && Number(text) <= MAX_UINT32) return Number(text);
    throw invalid(path, `must be a whole number from 0 to ${MAX_UINT32}`, text);
  }
  if (text === undefined) throw invalid(path, "must be text; put it in quotes");
  return text;
}

/** Takes the full name, the name without the enum's prefix, or the number. */
export function enumJson({ values }: DescEnum, value: unknown, path: string): JsonValue {
  const text = textOf(value) ?? "";
  const match = values.find(({ name, localName, number }) =>
    [fold(name), fold(localName), String(number)].includes(/^-/.test(text) ? text : fold(text)),
  );
  if (match) return match.name;
  const names = values.filter(({ deprecated }) => !deprecated).map(({ localName }) => localName);
  throw invalid(path, `cannot be ${quote(text)}; ${suggestion(text, names)}`);
}

export function durationJson(value: unknown, path: string): JsonValue {
  const text = textOf(value);
  const ms = parseDuration(text ?? "");
  if (ms === undefined) throw invalid(path, "must be a duration with a unit, such as 90s, 5m or 1h30m", text);
  if (ms > MAX_DURATION_MS) throw invalid(path, "must be at most ten years", text);
  return `${(ms / 1000).toFixed(9)}s`;
}
