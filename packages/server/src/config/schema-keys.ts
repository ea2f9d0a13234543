import { z } from "zod";

export type Schema = z.core.$ZodType;

export function unwrap(schema: Schema): Schema {
  const wrapped = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional;
  return wrapped ? unwrap(schema.unwrap()) : schema;
}

export interface SchemaKey {
  name: string;
  /** The keys that lead to it, without its own. */
  parents: string[];
  /** The keys that it holds. Empty unless it is a section. */
  children: string[];
  /** Whether it is a key of a list's items, such as a token's `readOnly`. */
  isInList: boolean;
}

/** Every key at every depth. */
export function keysOf(wrapped: Schema, parents: string[] = [], isInList = false): SchemaKey[] {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) return keysOf(schema.element, parents, true);
  return Object.entries(shapeOf(schema)).flatMap(([name, child]) => [
    { name, parents, children: Object.keys(shapeOf(unwrap(child))), isInList },
    ...keysOf(child, [...parents, name], isInList),
  ]);
}

function shapeOf(schema: Schema): Record<string, Schema> {
  return schema instanceof z.ZodObject ? schema.shape : {};
}

/** `internalApps.baseDomain` is set by FLYTE_INTERNAL_APPS_BASE_DOMAIN. */
export function environmentName(path: string[]): string {
  return ["flyte", ...path].join("_").replace(/[A-Z]/g, "_$&").toUpperCase();
}
