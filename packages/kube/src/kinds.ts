import type { Resource } from "./cluster.ts";

export const KINDS = {
  services: { apiVersion: "serving.knative.dev/v1", kind: "Service" },
  revisions: { apiVersion: "serving.knative.dev/v1", kind: "Revision" },
  pods: { apiVersion: "v1", kind: "Pod" },
  events: { apiVersion: "v1", kind: "Event" },
  controllerrevisions: { apiVersion: "apps/v1", kind: "ControllerRevision" },
  secrets: { apiVersion: "v1", kind: "Secret" },
  leases: { apiVersion: "coordination.k8s.io/v1", kind: "Lease" },
  namespaces: { apiVersion: "v1", kind: "Namespace" },
  serviceaccounts: { apiVersion: "v1", kind: "ServiceAccount" },
  rolebindings: { apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding" },
  networkpolicies: { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" },
  resourcequotas: { apiVersion: "v1", kind: "ResourceQuota" },
  limitranges: { apiVersion: "v1", kind: "LimitRange" },
  coreservices: { apiVersion: "v1", kind: "Service" },
} as const satisfies Record<Resource, object>;
