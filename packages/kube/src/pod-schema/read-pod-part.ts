import { isRecord, suggestion } from "@flyte-apps/shared";
import { KNATIVE_RULES, type TypeRules } from "./knative-rules.ts";
import { POD_TYPES } from "./types.gen.ts";

export type Path = (string | number)[];

export interface PodPartListener {
  onMistake?(path: Path, problem: string, value?: string): void;
  /** Hears of an unknown field that Knative would drop and not refuse. Without this, such a field is a mistake. */
  onDropped?(path: Path): void;
  /** What to do in place of a field that Knative lacks, by a name such as `Container.lifecycle`. */
  advice?: Record<string, string>;
}

interface Place {
  path: Path;
  /** Whether Knative's CRD leaves this part open. */
  isOpen: boolean;
  listener: PodPartListener;
}

const MAX_INT32 = 2 ** 31 - 1;

/**
 * Checks a value against one of a PodSpec's types and Knative's fixed rules, and returns a copy with Kubernetes' types:
 * `8080` and `"8080"` both fit a number and a string. Nulls are dropped, as Kubernetes drops them. Whatever is wrong is
 * reported and replaced with an empty value, so that the caller can go on to look for other mistakes.
 */
export function readPodPart<T>(type: string, value: unknown, listener: PodPartListener): T {
  return read(type, value, { path: [], isOpen: false, listener }) as T;
}

function read(type: string, value: unknown, place: Place): unknown {
  const refuse = (problem: string, empty: unknown) => {
    place.listener.onMistake?.(place.path, problem, typeof value === "object" ? undefined : String(value));
    return empty;
  };
  if (type.startsWith("[]")) {
    if (!Array.isArray(value)) return refuse("must be a list", []);
    return value.map((item, index) => read(type.slice(2), item, inside(place, index)));
  }
  if (type.startsWith("{}")) {
    if (!isRecord(value)) return refuse("must be a map", {});
    return Object.fromEntries(
      entriesOf(value).map(([key, item]) => [key, read(type.slice(2), item, inside(place, key))]),
    );
  }
  switch (type) {
    case "any":
      return value;
    case "string":
      return typeof value === "object" ? refuse("must be text", "") : String(value);
    case "boolean":
      if (value === "true" || value === "false") return value === "true";
      return typeof value === "boolean" ? value : refuse("must be true or false", false);
    case "int32":
      return wholeNumber(value, MAX_INT32) ?? refuse(`must be a whole number of at most ${MAX_INT32}`, 0);
    case "int64":
      return wholeNumber(value, Number.MAX_SAFE_INTEGER) ?? refuse("must be a whole number", 0);
    case "int-or-string":
      return (
        wholeNumber(value, MAX_INT32) ?? (typeof value === "string" ? value : refuse("must be a number or a name", 0))
      );
    default:
      return isRecord(value) ? readObject(type, value, place) : refuse("must be a map", emptyOf(type));
  }
}

function readObject(type: string, object: Record<string, unknown>, place: Place): Record<string, unknown> {
  const { listener } = place;
  const rules = KNATIVE_RULES[type] ?? {};
  const fields = { ...POD_TYPES[type], ...rules.added };
  const allowed = rules.only ? [...rules.only, ...Object.keys(rules.added ?? {})] : Object.keys(fields);
  const result: Record<string, unknown> = {};
  for (const [name, value] of entriesOf(object)) {
    const here = inside(place, name, rules.open?.includes(name));
    if (allowed.includes(name)) {
      result[name] = read(bare(fields[name]), value, here);
      checkValue(name, result[name], rules, here);
    } else if (Object.hasOwn(fields, name)) {
      // In an open part Knative cannot tell `tty: false` from a field that was left out.
      if (place.isOpen && isBlank(value)) continue;
      const advice = listener.advice?.[`${type}.${name}`];
      listener.onMistake?.(here.path, `is a Kubernetes field that Knative does not have${advice ? `; ${advice}` : ""}`);
    } else if (place.isOpen && listener.onDropped) listener.onDropped(here.path);
    else listener.onMistake?.(here.path, `unknown field; ${suggestion(name, allowed)}`);
  }
  for (const name of requiredFields(type)) {
    if (result[name] === undefined || result[name] === "") listener.onMistake?.([...place.path, name], "is required");
    result[name] ??= emptyOf(bare(fields[name]));
  }
  if (rules.oneOf && rules.oneOf.filter((name) => name in result).length !== 1) {
    listener.onMistake?.(place.path, `needs exactly one of ${rules.oneOf.join(", ")}`);
  }
  return result;
}

function checkValue(name: string, value: unknown, rules: TypeRules, { path, listener }: Place): void {
  const choices = rules.choices?.[name];
  if (choices && value !== "" && !choices.some((choice) => choice === value)) {
    listener.onMistake?.(path, `can only be ${choices.join(" or ")}`, String(value));
  }
  if (!rules.natural?.includes(name)) return;
  const outside = [value].flat().find((number) => Number(number) < 0 || Number(number) > MAX_INT32);
  if (outside !== undefined) listener.onMistake?.(path, `must be from 0 to ${MAX_INT32}`, String(outside));
}

function requiredFields(type: string): string[] {
  const { optional = [], required = [] } = KNATIVE_RULES[type] ?? {};
  const marked = Object.entries(POD_TYPES[type] ?? {}).filter(([, fieldType]) => fieldType.endsWith("!"));
  return [...marked.map(([name]) => name).filter((name) => !optional.includes(name)), ...required];
}

/** What stands in for a value that is wrong or missing. */
function emptyOf(type: string): unknown {
  if (type.startsWith("[]")) return [];
  const fields = POD_TYPES[type];
  if (fields) return Object.fromEntries(requiredFields(type).map((name) => [name, emptyOf(bare(fields[name]))]));
  return type === "string" ? "" : 0;
}

/** Text with a leading zero is not taken, as a file mode written that way is octal. */
function wholeNumber(value: unknown, max: number): number | undefined {
  const number = typeof value === "string" && /^(0|-?[1-9]\d*)$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isInteger(number) && Math.abs(number) <= max ? number : undefined;
}

function inside({ path, isOpen, listener }: Place, step: string | number, opens = false): Place {
  return { path: [...path, step], isOpen: isOpen || opens, listener };
}

function entriesOf(object: Record<string, unknown>): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== null);
}

function bare(fieldType = ""): string {
  return fieldType.replace("!", "");
}

function isBlank(value: unknown): boolean {
  return Array.isArray(value) ? value.length === 0 : !value;
}
