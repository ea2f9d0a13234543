import { parseDuration } from "@flyte-apps/shared";
import { z } from "zod";

// Files and environment variables both arrive as text, so each type here starts from a string.

export const text = z.string("must be text");

export const flag = z.stringbool("must be true or false");

export function matching(pattern: RegExp, what: string) {
  return text.regex(pattern, `must be ${what}`);
}

export function integer(min: number, max: number) {
  const rule = `must be a whole number from ${min} to ${max}`;
  return z.string(rule).regex(/^\d+$/, rule).transform(Number).pipe(z.number().min(min, rule).max(max, rule));
}

export const port = integer(0, 65535);

const DURATION_RULE = "must be a duration such as 30s, 1h30m or 0";
/** Timers overflow past 2^31 milliseconds. */
const MAX_DURATION_MS = 24 * 24 * 3_600_000;

/** In milliseconds. */
export const duration = z
  .string(DURATION_RULE)
  .transform(parseDuration)
  .pipe(z.number(DURATION_RULE).max(MAX_DURATION_MS, "must be at most 576h"));

export const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" });

export const token = text.trim().regex(/^[!-~]{16,}$/, "must be at least 16 ASCII characters, without spaces");

export function oneOf<const T extends [string, ...string[]]>(...names: T) {
  return z.enum(names, `must be one of ${names.join(", ")}`);
}

export function listOf<T extends z.ZodType>(item: T) {
  return z.array(item, "must be a list");
}

export function section<T extends z.ZodRawShape>(shape: T) {
  return z.strictObject(shape, "must be a map");
}

export const neverEmptySchemas = new WeakSet<z.core.$ZodType>();

/**
 * An empty value usually means the default. At or below a key marked with this it is an error, for where the default
 * would grant more than was meant. An empty list is a value like any other. Apply it last, after `default`.
 */
export function neverEmpty<T extends z.ZodType>(schema: T): T {
  neverEmptySchemas.add(schema);
  return schema;
}
