import { fold, isRecord, messageOf, parseYaml, SetupError } from "@flyte-apps/shared";
import { z } from "zod";
import { readYamlFile } from "./yaml-file.ts";

export type Environment = Record<string, string | undefined>;
type Schema = z.core.$ZodType;

/** Reads the file, if there is one, and lets the environment override it. */
export function readConfig<T>(schema: z.ZodType<T>, file: string | undefined, environment: Environment): T {
  const documents = file === undefined ? [] : readYamlFile(file);
  if (!documents.every(isRecord)) throw new SetupError(`${file}: must hold a map of sections, such as "apps:"`);
  const layers = [...documents, fromEnvironment(schema, [], environment)];
  const merged = layers.map((layer) => normalize(schema, layer, [])).reduce(merge);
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

function fromEnvironment(wrapped: Schema, path: string[], environment: Environment): unknown {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodObject) {
    const entries = Object.entries<Schema>(schema.shape)
      .map(([key, child]) => [key, fromEnvironment(child, [...path, key], environment)])
      .filter(([, value]) => value !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  const name = environmentName(path);
  const value = environment[name];
  const input = schema instanceof z.ZodPipe ? schema.in : schema;
  const structured = [z.ZodArray, z.ZodRecord, z.ZodUnion].some((type) => input instanceof type);
  if (!value || !structured) return value || undefined;
  try {
    return parseYaml(value)[0];
  } catch (error) {
    throw new SetupError(`${name}: must be YAML or JSON: ${messageOf(error)}`);
  }
}

/** Spells keys as the schema does, whatever their case and separators, and drops those left empty. */
function normalize(wrapped: Schema, value: unknown, path: string[]): unknown {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item) => normalize(schema.element, item, path));
  }
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  const result = new Map<string, unknown>();
  for (const [typed, child] of Object.entries(value)) {
    const [key, childSchema] = Object.entries<Schema>(schema.shape).find(([name]) => fold(name) === fold(typed)) ?? [];
    if (!key || !childSchema) result.set(typed, child);
    else if (result.has(key)) throw new SetupError(`${[...path, key].join(".")}: is given twice, once as ${typed}`);
    else if (child !== null && child !== "") result.set(key, normalize(childSchema, child, [...path, key]));
  }
  return Object.fromEntries(result);
}

function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(base) || !isRecord(override)) return override ?? base;
  const merged = Object.entries(override).map(([key, value]) => [key, merge(base[key], value) ?? value]);
  return { ...base, ...Object.fromEntries(merged) };
}
