import type { KubeObject, Selector } from "@flyte-apps/kube";
import { isRecord } from "@flyte-apps/shared";

export function matches(object: KubeObject, { labels = {}, fields = {} }: Selector): boolean {
  const own = object.metadata.labels ?? {};
  return (
    Object.entries(labels).every(([key, value]) => {
      if (Array.isArray(value)) return value.some((one) => own[key] === one);
      return (typeof value === "boolean" ? Object.hasOwn(own, key) : own[key]) === value;
    }) && Object.entries(fields).every(([path, value]) => String(fieldAt(object, path) ?? "") === value)
  );
}

function fieldAt(object: unknown, path: string): unknown {
  return path.split(".").reduce((value, key) => (isRecord(value) ? value[key] : undefined), object);
}
