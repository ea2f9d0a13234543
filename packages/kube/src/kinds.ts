import type { Resource } from "./cluster.ts";

export const KINDS = {
  services: { apiVersion: "serving.knative.dev/v1", kind: "Service" },
  revisions: { apiVersion: "serving.knative.dev/v1", kind: "Revision" },
  pods: { apiVersion: "v1", kind: "Pod" },
  events: { apiVersion: "v1", kind: "Event" },
  controllerrevisions: { apiVersion: "apps/v1", kind: "ControllerRevision" },
  secrets: { apiVersion: "v1", kind: "Secret" },
} as const satisfies Record<Resource, object>;
