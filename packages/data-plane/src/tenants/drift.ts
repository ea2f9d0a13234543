import { hash } from "node:crypto";
import type { KubeObject, StringMap } from "@flyte-apps/kube";
import { sizeOf } from "@flyte-apps/kube/quantity";
import { isRecord } from "@flyte-apps/shared";
import { z } from "zod";
import { readJson } from "../model/stored/annotations.ts";

/** What we last wrote to an object: a digest of it, and the keys to remove once the settings no longer have them. */
const APPLIED = "flyte.org/apps-applied";
const appliedSchema = z.object({ digest: z.string(), labels: z.array(z.string()), annotations: z.array(z.string()) });

/** Kubernetes rewrites the quantities under these keys, such as 0.5 to 500m. */
const QUANTITY_MAPS = ["hard", "defaultRequest"];

function digestOf(wanted: KubeObject): string {
  return hash("sha256", JSON.stringify(wanted)).slice(0, 16);
}

/** An object as it is to be created. */
export function stamped<T extends KubeObject>(wanted: T): T {
  const { labels = {}, annotations = {} } = wanted.metadata;
  const applied = { digest: digestOf(wanted), labels: Object.keys(labels), annotations: Object.keys(annotations) };
  const metadata = { ...wanted.metadata, annotations: { ...annotations, [APPLIED]: JSON.stringify(applied) } };
  return { ...wanted, metadata };
}

/** Whether a data plane with other settings wrote the object, as opposed to someone's having edited it. */
export function stemsFromOtherSettings(actual: KubeObject, wanted: KubeObject | undefined): boolean {
  const applied = readJson(actual.metadata, APPLIED, appliedSchema);
  return applied !== undefined && applied.digest !== (wanted && digestOf(wanted));
}

/** The merge patch that brings an object into shape, if it is not. Labels, annotations and fields of others stay. */
export function mendingPatch(actual: KubeObject, wanted: KubeObject): object | undefined {
  const { metadata, ...fields } = stamped(wanted);
  const applied = readJson(actual.metadata, APPLIED, appliedSchema);
  const labels = keyChanges(actual.metadata.labels, metadata.labels, applied?.labels);
  const annotations = keyChanges(actual.metadata.annotations, metadata.annotations, applied?.annotations);
  const changed = Object.entries(fields).flatMap(([field, value]) => {
    const present: unknown = Reflect.get(actual, field);
    return isSame(present, value, false) ? [] : [[field, replacing(present, value)]];
  });
  if (!labels && !annotations && changed.length === 0) return undefined;
  const { resourceVersion } = actual.metadata;
  return { metadata: { resourceVersion, labels, annotations }, ...Object.fromEntries(changed) };
}

function keyChanges(actual: StringMap = {}, wanted: StringMap = {}, writtenBefore: string[] = []) {
  const changes = [
    ...writtenBefore
      .filter((key) => Object.hasOwn(actual, key) && !Object.hasOwn(wanted, key))
      .map((key) => [key, null]),
    ...Object.entries(wanted).filter(([key, value]) => actual[key] !== value),
  ];
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

function isSame(actual: unknown, wanted: unknown, isQuantity: boolean): boolean {
  if (Array.isArray(actual) && Array.isArray(wanted))
    return actual.length === wanted.length && wanted.every((item, index) => isSame(actual[index], item, false));
  if (isRecord(actual) && isRecord(wanted)) {
    const keys = Object.keys({ ...actual, ...wanted });
    return keys.every((key) => isSame(actual[key], wanted[key], isQuantity || QUANTITY_MAPS.includes(key)));
  }
  return isQuantity ? sizeOf(String(actual)) === sizeOf(String(wanted)) : actual === wanted;
}

/** A merge patch keeps the keys that it does not name, so those that must go are named with null. */
function replacing(actual: unknown, wanted: unknown): unknown {
  if (!isRecord(actual) || !isRecord(wanted)) return wanted ?? null;
  const keys = Object.keys({ ...actual, ...wanted });
  return Object.fromEntries(keys.map((key) => [key, replacing(actual[key], wanted[key])]));
}
