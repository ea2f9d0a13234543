import type { KubeObject, Resource } from "@flyte-apps/kube";
import { KINDS } from "@flyte-apps/kube";

export type StoredObject = KubeObject & { spec?: Record<string, unknown>; status?: unknown };

export const RESOURCES = Object.keys(KINDS) as Resource[];

/** A kind or plural with its API group, as in the API server's messages. */
export function withGroup(word: string, resource: Resource): string {
  const [group, version] = KINDS[resource].apiVersion.split("/");
  return version ? `${word}.${group}` : word;
}

export function describeObject(resource: Resource, name: string): string {
  return `${withGroup(resource, resource)} "${name}"`;
}
