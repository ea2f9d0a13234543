import { setImmediate } from "node:timers/promises";
import type { ServiceImpl } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { checkIdPart } from "@flyte-apps/shared";
import type { TenantService } from "@flyte-apps/shared/api";
import { storedId } from "../model/stored/stored-app.ts";
import { namespaceOf, type Tenant, tenantKey } from "../model/tenancy.ts";
import { indexedServices, usageOf } from "../quotas/tenant-use.ts";
import { type Backend, catchUp, readableBy } from "./call-context.ts";

/** Adding up a whole installation takes long enough that other calls must get in between. */
const TENANTS_PER_TURN = 20;

/** Tenants are not stored. Those are listed that have an app, and those that the request, the settings or the token name. */
export function listTenantsHandler(backend: Backend): Pick<ServiceImpl<typeof TenantService>, "listTenants"> {
  const { settings } = backend;
  const { view } = backend.index;
  return {
    async listTenants(asked, context) {
      if (asked.project) checkIdPart(asked.project, "project");
      if (asked.domain) checkIdPart(asked.domain, "domain");
      await catchUp(backend, context);
      const readable = readableBy(context);
      const found = new Map<string, { tenant: Tenant; services: KService[] }>();
      const add = ({ project, domain }: Tenant, ...services: KService[]) => {
        const tenant = { project, domain };
        const isAskedFor = (asked.project || project) === project && (asked.domain || domain) === domain;
        if (!project || !domain || !isAskedFor || !readable.covers(tenant)) return;
        const entry = found.get(tenantKey(tenant)) ?? { tenant, services: [] };
        entry.services.push(...services);
        found.set(tenantKey(tenant), entry);
      };

      add(asked);
      for (const key of Object.keys(settings.tenants.overrides)) {
        const [project = "", domain = ""] = key.split("/");
        add({ project, domain });
      }
      for (const project of asked.project ? [asked.project] : readable.namedProjects)
        for (const domain of readable.namedDomains(project)) add({ project, domain });
      for (const service of indexedServices(view, asked, settings)) {
        const id = storedId(service);
        if (id) add(id, service);
      }
      const tenants = [];
      for (const [, { tenant, services }] of [...found].sort(([a], [b]) => (a < b ? -1 : 1))) {
        const usage = usageOf(tenant, services, view, settings);
        tenants.push({ ...tenant, namespace: namespaceOf(tenant, settings), usage });
        if (tenants.length % TENANTS_PER_TURN === 0) await setImmediate();
      }
      return { tenants };
    },
  };
}
