import { loadConfig } from "@flyte-apps/cli/config";
import type { Cluster } from "@flyte-apps/kube";
import { settingsOf } from "../../packages/data-plane/src/config.ts";
import { namespaceOf } from "../../packages/data-plane/src/model/tenancy.ts";

export const ONE_NAMESPACE = { FLYTE_INTERNAL_APPS_TENANTS_ENABLED: "false" };

const defaults = settingsOf(loadConfig(undefined, {}));

export function tenantNamespace(tenant, home = "flyte"): string {
  return namespaceOf(tenant, { ...defaults, namespace: home });
}

/** A cluster in the namespace that a tenant gets under default settings. Most tests' tenant is p/d. */
export function inTenant<C extends Cluster>(cluster: C, tenant = { project: "p", domain: "d" }): C {
  return cluster.in(tenantNamespace(tenant, cluster.namespace)) as C;
}
