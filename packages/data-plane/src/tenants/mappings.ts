import type { Settings } from "../config.ts";
import type { Tenant } from "../model/tenancy.ts";
import { tenantNamed } from "./marks.ts";

/** The tenant of each namespace that the operator has named, be it the tenant's present one or an earlier one. */
export function mappedTenants({ tenants, namespace: home }: Settings): Map<string, Tenant> {
  const mapped = new Map<string, Tenant>();
  for (const [key, { namespace, previousNamespaces = [] }] of Object.entries(tenants.overrides)) {
    const tenant = tenantNamed(key);
    if (!tenant) continue;
    for (const previous of previousNamespaces) if (!mapped.has(previous)) mapped.set(previous, tenant);
    if (namespace) mapped.set(namespace, tenant);
  }
  mapped.delete(home);
  return mapped;
}

/** One line for each mapping that would let a tenant's apps at something that is not theirs. */
export function mappingProblems(settings: Settings): string[] {
  return Object.entries(settings.tenants.overrides).flatMap(([key, { namespace, previousNamespaces = [] }]) =>
    [...(namespace ? [namespace] : []), ...previousNamespaces.filter((name) => name !== settings.namespace)].flatMap(
      (name) => {
        const use = reservedUse(name, settings);
        return use ? [`internalApps.tenants.overrides["${key}"]: ${name} cannot be a tenant's, as it ${use}`] : [];
      },
    ),
  );
}

function reservedUse(name: string, { namespace: home, tenants }: Settings): string | undefined {
  if (name === home) return "holds every tenant's secrets";
  if (name === tenants.release?.namespace) return "holds this installation's tokens";
  if (name.startsWith("kube-")) return "belongs to Kubernetes";
  if (tenants.network.knativeNamespaces.includes(name)) return "belongs to Knative, whose pods reach every app";
  return undefined;
}
