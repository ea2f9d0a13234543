import { isDeepStrictEqual } from "node:util";
import { isRecord } from "@flyte-apps/shared";

/** A copy as it would arrive over the wire, so without undefined fields. */
export function copyJson<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}

export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(copyJson(a), copyJson(b));
}

/** RFC 7386. Changes neither argument. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(isRecord(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
