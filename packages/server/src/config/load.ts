import { fold, isRecord, messageOf, parseYaml, SetupError } from "@flyte-apps/shared";
import { z } from "zod";
import { neverEmptySchemas } from "./values.ts";
import { readYamlFile } from "./yaml-file.ts";

export type Environment = Record<string, string | undefined>;
type Schema = z.core.$ZodType;

/** Reads the file, if there is one, and lets the environment override it. */
export function readConfig<T>(schema: z.ZodType<T>, file: string | undefined, environment: Environment): T {
  const documents = file === undefined ? [] : readYamlFile(file);
  if (!documents.every(isRecord)) throw new SetupError(`${file}: must hold a map of sections, such as "apps:"`);
  const layers = [...documents, fromEnvironment(schema, ROOT, environment)];
  const merged = layers.map((layer) => normalize(schema, layer, ROOT)).reduce(merge);
  const result = schema.safeParse(merged ?? {}, { reportInput: true });
  if (result.success) return result.data;
  throw new SetupError(`invalid configuration:\n${result.error.issues.flatMap(describe).join("\n")}`);
}

/** `internalApps.baseDomain` is set by FLYTE_INTERNAL_APPS_BASE_DOMAIN. */
export function environmentName(path: string[]): string {
  return ["flyte", ...path].join("_").replace(/[A-Z]/g, "_$&").toUpperCase();
}

function describe(issue: z.core.$ZodIssue): string[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => `  ${z.core.toDotPath([...issue.path, key])}: unknown key`);
  }
  const missing = issue.code === "invalid_type" && issue.expected !== "number" && issue.input === undefined;
  return [`  ${z.core.toDotPath(issue.path)}: ${missing ? "is required" : issue.message}`];
}

function unwrap(schema: Schema): Schema {
  const wrapped = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional;
  return wrapped ? unwrap(schema.unwrap()) : schema;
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
    const normalized = normalize(childSchema, child, childPlace);
    if (normalized !== null && normalized !== "") result.set(key, normalized);
  }
  return Object.fromEntries(result);
}

function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(base) || !isRecord(override)) return override ?? base;
  const merged = Object.entries(override).map(([key, value]) => [key, merge(base[key], value) ?? value]);
  return { ...base, ...Object.fromEntries(merged) };
}
