import { type JsonValue, type MessageInitShape, toJson } from "@bufbuild/protobuf";
import { isRecord } from "@flyte-apps/shared";
import { type ChangeSchema, MetaSchema, Spec_DesiredState, SpecSchema } from "@flyte-apps/shared/api";
import type { Content } from "../stored/stored-app.ts";

/** The fields that differ between two versions, leaving out what starts and stops change. */
export function diffContent(before: Content | undefined, after: Content): MessageInitShape<typeof ChangeSchema>[] {
  const [old, now] = [leavesOf(before), leavesOf(after)];
  return [...new Set([...now.keys(), ...old.keys()])]
    .filter((path) => old.get(path) !== now.get(path))
    .map((path) => ({ path, before: old.get(path), after: now.get(path), sensitive: /\.env(\[|$)/.test(path) }));
}

function leavesOf(content: Content | undefined): Map<string, string> {
  if (!content) return new Map();
  const metadata = toJson(MetaSchema, { ...content.metadata, id: undefined, revision: 0n });
  const spec = toJson(SpecSchema, { ...content.spec, desiredState: Spec_DesiredState.UNSPECIFIED });
  const leaves = new Map([...flatten("metadata", metadata), ...flatten("spec", spec)]);
  leaves.delete("metadata");
  return leaves;
}

function* flatten(path: string, value: JsonValue): Generator<[path: string, json: string]> {
  const children = childrenOf(value);
  if (children.length === 0) yield [path, JSON.stringify(value)];
  for (const [step, child] of children) yield* flatten(path + step, child);
}

function childrenOf(value: JsonValue): [step: string, child: JsonValue][] {
  if (!Array.isArray(value))
    return isRecord(value) ? Object.entries(value).map(([key, child]) => [`.${key}`, child]) : [];
  // A command reads better whole, and a list of named things by name, so that one insertion is one change.
  const items = value.filter((item) => isRecord(item)) as Record<string, JsonValue>[];
  if (items.length < value.length) return [];
  const label = ["name", "key"].find(
    (key) => new Set(items.map((item) => item[key]).filter(Boolean)).size === items.length,
  );
  if (!label) return items.map((item, index) => [`[${index}]`, item]);
  return items.map(({ [label]: name, ...rest }) => [`[${name}]`, rest]);
}
