import type { Resources, StringMap } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { defaultRequestsOf, hardLimitsOf } from "../model/quota/limits.ts";
import { settingsOfTenant, type Tenant, tenantKey } from "../model/tenancy.ts";
import { HOME_LABEL, TENANT_ANNOTATION } from "./marks.ts";
import { doorToRelease, type EgressRule, homeWall, tenantWall, walledPods } from "./walls.ts";

/** The collections that set a namespace up. */
export const INNER_RESOURCES = [
  "rolebindings",
  "networkpolicies",
  "serviceaccounts",
  "limitranges",
  "resourcequotas",
] as const;
export type ShapeResource = "namespaces" | (typeof INNER_RESOURCES)[number];
export type ShapeObject = Resources[ShapeResource];

/** One object of a namespace's shape. Without an `object`, the settings ask for none of that name. */
export interface Part {
  resource: ShapeResource;
  name: string;
  object?: ShapeObject;
}

export const OBJECT_NAME = "flyte-apps";
export const HOME_WALL_NAME = "flyte-apps-old-apps";
export const POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce";

export function namespacePart(name: string, tenant: Tenant, settings: Settings): Part {
  const { labels, annotations, podSecurity } = settingsOfTenant(tenant, settings);
  return partOf("namespaces", name, settings, {
    metadata: {
      labels: { ...labels, [POD_SECURITY_LABEL]: podSecurity },
      annotations: { ...annotations, [TENANT_ANNOTATION]: tenantKey(tenant) },
    },
  });
}

/** What a tenant's namespace holds. The RoleBinding, which gives us the right to write the others, comes first. */
export function innerParts(tenant: Tenant, isOwn: boolean, settings: Settings, uploadStore: EgressRule[]): Part[] {
  const { release, network } = settings.tenants;
  const { serviceAccount, serviceAccountAnnotations } = settingsOfTenant(tenant, settings);
  const pods = walledPods(isOwn);
  const wall = network.enabled && { spec: tenantWall(tenant, pods, settings, uploadStore) };
  const account = (name: string, annotations: StringMap) =>
    partOf("serviceaccounts", name, settings, { metadata: { annotations }, automountServiceAccountToken: false });
  const hard = hardLimitsOf(tenant, settings);
  const defaultRequest = defaultRequestsOf(tenant, settings);
  const limits = [{ type: "Container", defaultRequest }];
  const ofRelease = release && [
    partOf("rolebindings", release.clusterRole, settings, {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: release.clusterRole },
      subjects: [{ kind: "ServiceAccount", name: release.serviceAccount, namespace: release.namespace }],
    }),
    partOf("networkpolicies", release.clusterRole, settings, wall && { spec: doorToRelease(release, pods) }),
  ];
  return [
    ...(ofRelease ?? []),
    partOf("networkpolicies", OBJECT_NAME, settings, wall),
    // The `default` account of the operator's namespace is theirs, even if Kubernetes has yet to make it.
    ...(isOwn || serviceAccount !== "default" ? [account(serviceAccount, serviceAccountAnnotations)] : []),
    ...(isOwn && serviceAccount !== "default" ? [account("default", {})] : []),
    partOf("limitranges", OBJECT_NAME, settings, hasKeys(defaultRequest) && { spec: { limits } }),
    partOf("resourcequotas", OBJECT_NAME, settings, hasKeys(hard) && { spec: { hard } }),
  ];
}

export function homeWallPart(isWanted: boolean, settings: Settings, uploadStore: EgressRule[]): Part {
  return partOf("networkpolicies", HOME_WALL_NAME, settings, isWanted && { spec: homeWall(settings, uploadStore) });
}

function hasKeys(map: StringMap): boolean {
  return Object.keys(map).length > 0;
}

type Content<R extends ShapeResource> = Omit<Resources[R], "metadata"> & {
  metadata?: { labels?: StringMap; annotations?: StringMap };
};

function partOf<R extends ShapeResource>(
  resource: R,
  name: string,
  settings: Settings,
  content: Content<R> | false,
): Part {
  if (!content) return { resource, name };
  const labels = { ...content.metadata?.labels, [HOME_LABEL]: settings.namespace };
  return { resource, name, object: { ...content, metadata: { ...content.metadata, name, labels } } };
}
