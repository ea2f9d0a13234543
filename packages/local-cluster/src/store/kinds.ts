import type { KubeObject, Resource } from "@flyte-apps/data-plane";

export type StoredObject = KubeObject & { spec?: Record<string, unknown>; status?: unknown };

const SERVING = "serving.knative.dev";

export const KINDS = {
  services: { apiVersion: `${SERVING}/v1`, kind: "Service" },
  revisions: { apiVersion: `${SERVING}/v1`, kind: "Revision" },
  pods: { apiVersion: "v1", kind: "Pod" },
  events: { apiVersion: "v1", kind: "Event" },
  controllerrevisions: { apiVersion: "apps/v1", kind: "ControllerRevision" },
} as const satisfies Record<Resource, object>;

export const RESOURCES = Object.keys(KINDS) as Resource[];

/** A kind or plural with its API group, as in the API server's messages. */
export function withGroup(word: string, resource: Resource): string {
  const [group, version] = KINDS[resource].apiVersion.split("/");
  return version ? `${word}.${group}` : word;
}

export function describeObject(resource: Resource, name: string): string {
  return `${withGroup(resource, resource)} "${name}"`;
}
