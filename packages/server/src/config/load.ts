import { fold, isRecord, messageOf, parseYaml, SetupError } from "@flyte-apps/shared";
import { z } from "zod";
import { environmentName, keysOf, type Schema, type SchemaKey, unwrap } from "./schema-keys.ts";
import { homeOf, slipsInEnvironment, slipsInFile } from "./slips.ts";
import { neverEmptySchemas } from "./values.ts";
import { readYamlFile } from "./yaml-file.ts";

export type Environment = Record<string, string | undefined>;

/** Reads the file, if there is one, and lets the environment override it. `otherVariables` are no settings, and no slips. */
export function readConfig<T>(
  schema: z.ZodType<T>,
  file: string | undefined,
  environment: Environment,
  otherVariables: string[],
): T {
  const documents = file === undefined ? [] : readYamlFile(file);
  if (!documents.every(isRecord)) throw new SetupError(`${file}: must hold a map of sections, such as "apps:"`);
  if (file !== undefined && documents.every(isBlank))
    throw new SetupError(`${file}: is empty; put the settings in it, or leave --config out`);
  const keys = keysOf(schema);
  const slips = [
    ...documents.flatMap((document) => slipsInFile(document, keys)),
    ...slipsInEnvironment(environment, keys, otherVariables),
  ];
  if (slips.length > 0) throw invalid("invalid configuration", slips);
  const layers = [...documents, fromEnvironment(schema, ROOT, environment)];
  const merged = layers.map((layer) => normalize(schema, layer, ROOT)).reduce(merge);
  return parse(schema, merged ?? {}, "invalid configuration");
}

/** Reads a file that holds the value of one key, by the rules of a section where an empty value is an error. */
export function readSetting<T>(schema: z.ZodType<T>, file: string): T {
  const [value, ...more] = readYamlFile(file);
  if (value === undefined) throw new SetupError(`${file}: is empty`);
  if (more.length > 0) throw new SetupError(`${file}: must hold one YAML document`);
  try {
    return parse(schema, normalize(schema, value, { path: [], refusesEmpty: true }), "is invalid");
  } catch (cause) {
    throw new SetupError(`${file}: ${messageOf(cause)}`, { cause });
  }
}

function parse<T>(schema: z.ZodType<T>, value: unknown, heading: string): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw invalid(
    heading,
    result.error.issues.flatMap((issue) => describe(issue, keysOf(schema))),
  );
}

function invalid(heading: string, problems: string[]): SetupError {
  return new SetupError([`${heading}:`, ...problems].join("\n  "));
}

function describe(issue: z.core.$ZodIssue, keys: SchemaKey[]): string[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const home = homeOf(key, keys);
      return `${z.core.toDotPath([...issue.path, key])}: unknown key${home ? ` here; ${home}` : ""}`;
    });
  }
  const missing = issue.code === "invalid_type" && issue.expected !== "number" && issue.input === undefined;
  return [[z.core.toDotPath(issue.path), missing ? "is required" : issue.message].filter(Boolean).join(": ")];
}

/** A key, and whether it is in a section where an empty value is an error. */
interface Place {
  path: (string | number)[];
  refusesEmpty: boolean;
}

const ROOT: Place = { path: [], refusesEmpty: false };

function inside(parent: Place, key: string | number, schema: Schema): Place {
  return { path: [...parent.path, key], refusesEmpty: parent.refusesEmpty || neverEmptySchemas.has(schema) };
}

function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return isRecord(value) ? Object.keys(value).length === 0 : value === null || value === undefined;
}

function checkFilled({ path, refusesEmpty }: Place, value: unknown, source = ""): void {
  if (refusesEmpty && isBlank(value))
    throw new SetupError(`${z.core.toDotPath(path)}: is empty${source}; give it a value or leave it out`);
}

function fromEnvironment(wrapped: Schema, place: Place, environment: Environment): unknown {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodObject) {
    const entries = Object.entries<Schema>(schema.shape)
      .map(([key, child]) => [key, fromEnvironment(child, inside(place, key, child), environment)])
      .filter(([, value]) => value !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  const name = environmentName(place.path.map(String));
  const typed = environment[name];
  if (typed === undefined) return undefined;
  const input = schema instanceof z.ZodPipe ? schema.in : schema;
  const structured = [z.ZodArray, z.ZodRecord, z.ZodUnion].some((type) => input instanceof type);
  const value = structured ? parseVariable(name, typed) : typed || undefined;
  checkFilled(place, value, ` in ${name}`);
  return value;
}

function parseVariable(name: string, typed: string): unknown {
  try {
    return parseYaml(typed)[0];
  } catch (error) {
    throw new SetupError(`${name}: must be YAML or JSON: ${messageOf(error)}`);
  }
}

/** Spells keys as the schema does, whatever their case and separators, and drops or refuses those left empty. */
function normalize(wrapped: Schema, value: unknown, place: Place): unknown {
  checkFilled(place, value);
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => normalize(schema.element, item, inside(place, index, schema.element)));
  }
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  const result = new Map<string, unknown>();
  for (const [typed, child] of Object.entries(value)) {
    const [key, childSchema] = Object.entries<Schema>(schema.shape).find(([name]) => fold(name) === fold(typed)) ?? [];
    if (!key || !childSchema) {
      result.set(typed, child);
      continue;
    }
    const childPlace = inside(place, key, childSchema);
    if (result.has(key)) throw new SetupError(`${z.core.toDotPath(childPlace.path)}: is given twice, once as ${typed}`);
    if (!(unwrap(childSchema) instanceof z.ZodObject)) checkNoneSwallowed(childPlace, child, Object.keys(schema.shape));
    const normalized = normalize(childSchema, child, childPlace);
    if (normalized !== null && normalized !== "") result.set(key, normalized);
  }
  return Object.fromEntries(result);
}

/**
 * A map of free names, such as `defaultEnvVars`, would take in a key that follows it and is indented too far. A name of
 * one word, such as `namespace`, may well be meant.
 */
function checkNoneSwallowed({ path }: Place, map: unknown, neighbours: string[]): void {
  const swallowed = isRecord(map) && neighbours.find((key) => /[A-Z]/.test(key) && key in map);
  if (!swallowed) return;
  const home = z.core.toDotPath(path.slice(0, -1));
  throw new SetupError(`${z.core.toDotPath([...path, swallowed])}: is indented too far; it belongs under ${home}`);
}

function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(base) || !isRecord(override)) return override ?? base;
  const merged = Object.entries(override).map(([key, value]) => [key, merge(base[key], value) ?? value]);
  return { ...base, ...Object.fromEntries(merged) };
}
