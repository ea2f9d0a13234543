import type { KubeObject } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import type { Tenant } from "../model/tenancy.ts";

/** On each namespace that we made, and on the objects that set one up. Its value is the installation's home namespace. */
export const HOME_LABEL = "flyte.org/apps-home";
/** On a namespace that we made: its tenant, as project/domain. */
export const TENANT_ANNOTATION = "flyte.org/apps-tenant";

export function isMarked({ metadata }: KubeObject, settings: Settings): boolean {
  return metadata.labels?.[HOME_LABEL] === settings.namespace;
}

export function tenantNamed(key = ""): Tenant | undefined {
  const [project, domain, ...rest] = key.split("/");
  return project && domain && rest.length === 0 ? { project, domain } : undefined;
}

export function markedTenant({ metadata }: KubeObject): Tenant | undefined {
  return tenantNamed(metadata.annotations?.[TENANT_ANNOTATION]);
}
