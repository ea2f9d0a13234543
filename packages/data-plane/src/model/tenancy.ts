import { hash } from "node:crypto";
import type { KService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { storedId } from "./stored/stored-app.ts";

// `settings.namespace` is the home namespace. It holds stored secrets and claims, and the apps that have yet to move.

/** One project in one domain. */
export interface Tenant {
  project: string;
  domain: string;
}

const DIGEST_LENGTH = 12;
const MAX_NAMESPACE = 63;

export function tenantKey({ project, domain }: Tenant): string {
  return `${project}/${domain}`;
}

/** What the operator has set for all tenants, below what they have set for this one. */
export function settingsOfTenant(tenant: Tenant, { tenants: all, defaultServiceAccount }: Settings) {
  const own = all.overrides[tenantKey(tenant)] ?? {};
  return {
    /** Whether the namespace is the operator's own. */
    isMapped: own.namespace !== undefined,
    podSecurity: own.podSecurity ?? all.podSecurity ?? "baseline",
    labels: { ...all.labels, ...own.labels },
    annotations: { ...all.annotations, ...own.annotations },
    serviceAccount: own.serviceAccount ?? defaultServiceAccount ?? "flyte-app",
    serviceAccountAnnotations: { ...all.serviceAccountAnnotations, ...own.serviceAccountAnnotations },
    bucketAccess: own.bucketAccess ?? all.bucketAccess ?? "proxy",
    quota: { ...all.quota, ...own.quota },
    defaultRequests: { ...all.defaultRequests, ...own.defaultRequests },
  };
}

/** Where a tenant's new apps go. */
export function namespaceOf(tenant: Tenant, settings: Settings): string {
  if (!settings.tenants.enabled) return settings.namespace;
  return settings.tenants.overrides[tenantKey(tenant)]?.namespace ?? derivedNamespace(tenant, settings);
}

/** Every namespace in which a tenant's apps may lie. */
export function namespacesOf(tenant: Tenant, settings: Settings): string[] {
  if (!settings.tenants.enabled) return [settings.namespace];
  const previous = settings.tenants.overrides[tenantKey(tenant)]?.previousNamespaces ?? [];
  return [
    ...new Set([namespaceOf(tenant, settings), derivedNamespace(tenant, settings), ...previous, settings.namespace]),
  ];
}

/**
 * Whether a KService is this installation's. Anyone who may write to some namespace can put our labels on one there,
 * and must not get another tenant's app or host by that. In the home namespace even an unreadable one is ours.
 */
export function isOurs(service: KService, settings: Settings): boolean {
  const { namespace = settings.namespace } = service.metadata;
  if (namespace === settings.namespace) return true;
  const id = storedId(service);
  return id !== undefined && namespacesOf(id, settings).includes(namespace);
}

/** The words are for people. The digest tells tenants apart, and installations that share a cluster. */
function derivedNamespace(tenant: Tenant, { namespace: home }: Settings): string {
  const words = `${home}-${tenant.project}-${tenant.domain}`.toLowerCase().slice(0, MAX_NAMESPACE - DIGEST_LENGTH - 1);
  return `${words}-${hash("sha256", `${home}/${tenantKey(tenant)}`).slice(0, DIGEST_LENGTH)}`;
}
