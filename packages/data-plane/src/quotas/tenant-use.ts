import type { MessageInitShape } from "@bufbuild/protobuf";
import type { KService } from "@flyte-apps/kube";
import type { Scope } from "@flyte-apps/shared";
import type { UsageSchema } from "@flyte-apps/shared/api";
import type { Settings } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";
import { API_UNITS } from "../model/quota/fit.ts";
import { defaultRequestsOf, limitsOf } from "../model/quota/limits.ts";
import { DIMENSIONS, sum } from "../model/quota/size.ts";
import { reservedBy, usedBy } from "../model/quota/use.ts";
import { FLYTE_KEYS } from "../model/stored/names.ts";
import { storedId } from "../model/stored/stored-app.ts";
import { isOurs, type Tenant } from "../model/tenancy.ts";
import { appsAmong } from "../write/app-limit.ts";

/** The KServices in a scope, in whichever namespace they lie. An app that moves has two. */
export function indexedServices(view: ClusterView, { project, domain }: Scope, settings: Settings): KService[] {
  const found: KService[] = [];
  for (const service of view.informers.services.objects.values()) {
    // This rules most of a large installation out at little cost.
    if (!service.metadata.annotations?.[FLYTE_KEYS.id]?.startsWith(project)) continue;
    const id = storedId(service);
    const isInScope = id && (!project || id.project === project) && (!domain || id.domain === domain);
    if (isInScope && isOurs(service, settings)) found.push(service);
  }
  return found;
}

/** `services` are the tenant's. The pods of both KServices of an app that moves count as used. */
export function usageOf(
  tenant: Tenant,
  services: KService[],
  view: ClusterView,
  settings: Settings,
): MessageInitShape<typeof UsageSchema>[] {
  const limits = limitsOf(tenant, settings);
  const defaults = defaultRequestsOf(tenant, settings);
  const apps = appsAmong(services);
  const used = sum(services.map((service) => usedBy(view.workload(service), defaults)));
  const reserved = sum(apps.map((service) => reservedBy(view.workload(service), defaults)));
  const ofPods = DIMENSIONS.map((dimension) => {
    const { resource, divisor } = API_UNITS[dimension];
    const limit = limits[dimension];
    const amounts = { used: used[dimension] / divisor, reserved: reserved[dimension] / divisor };
    return { resource, ...amounts, limit: limit === undefined ? undefined : limit / divisor };
  });
  return [...ofPods, { resource: "apps", used: apps.length, reserved: apps.length, limit: limits.apps }];
}
