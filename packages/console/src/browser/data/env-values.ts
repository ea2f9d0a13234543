import type { JsonObject, JsonValue } from "@bufbuild/protobuf";

export const HIDDEN = "<hidden>";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `place` names the variable by its container and name, so it holds when lists are reordered. */
type Replace = (value: JsonValue, place: string, name: string) => JsonValue;

/** Copies an App or a KService in JSON form, with each value in every `env` list replaced. */
function mapEnv(json: JsonValue, replace: Replace, owner = ""): JsonValue {
  if (Array.isArray(json)) return json.map((item) => mapEnv(item, replace, owner));
  if (!isObject(json)) return json;
  const mapVariables = (variables: JsonValue[]) => {
    const counts = new Map<string, number>();
    return variables.map((variable) => {
      if (!isObject(variable) || variable.value === undefined) return variable;
      const name = String(variable.key ?? variable.name);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const place = JSON.stringify([owner, json.name, name, counts.get(name)]);
      return { ...variable, value: replace(variable.value, place, name) };
    });
  };
  return Object.fromEntries(
    Object.entries(json).map(([key, child]) => [
      key,
      key === "env" && Array.isArray(child) ? mapVariables(child) : mapEnv(child, replace, key),
    ]),
  );
}

export function hideEnv(json: JsonValue): JsonValue {
  return mapEnv(json, () => HIDDEN);
}

/** Puts back the values of `original` wherever `edited` still has the placeholder. */
export function restoreEnv(edited: JsonValue, original: JsonValue): JsonValue {
  const values = new Map<string, JsonValue>();
  mapEnv(original, (value, place) => {
    values.set(place, value);
    return value;
  });
  return mapEnv(edited, (value, place, name) => {
    const restored = value === HIDDEN ? values.get(place) : value;
    if (restored === undefined)
      throw new Error(`The variable ${name} has no earlier value for ${HIDDEN} to stand for.`);
    return restored;
  });
}
