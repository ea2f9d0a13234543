import { hash } from "node:crypto";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { clusterHost } from "./stored/names.ts";
import { namespaceOf, namespacesOf, type Tenant } from "./tenancy.ts";

// Apps call each other at NAME.NAMESPACE.svc, which is a Service that leads to our gateway. Flyte's SDK fills in an
// app's plain name, and that may take all the 63 characters of a Service's name, so there is no room for a suffix.

const MAX_NAME = 63;
const DIGEST_LENGTH = 12;
const ENDS_IN_DIGEST = new RegExp(`-[0-9a-f]{${DIGEST_LENGTH}}$`);

export interface CallNames {
  /** No other app of the tenant has this one, and Knative never needs it. */
  own: string;
  /** The app's name as DNS reads it, where another app or Knative could come to need that. */
  shared?: string;
}

export function callsGoThroughGateway({ tenants, callGateway }: Settings): boolean {
  return tenants.enabled && callGateway !== undefined;
}

export function callNamesOf(id: AppName): CallNames {
  const name = id.name.toLowerCase();
  if (name === id.name && !couldBeKnatives(name, id) && !ENDS_IN_DIGEST.test(name)) return { own: name };
  const digest = hash("sha256", appKey(id)).slice(0, DIGEST_LENGTH);
  return { own: `${name.slice(0, MAX_NAME - DIGEST_LENGTH - 1)}-${digest}`, shared: name };
}

export function callUrl(id: AppName, settings: Settings): string {
  return `http://${clusterHost(callNamesOf(id).own, namespaceOf(id, settings))}`;
}

/** The tenant's namespace, and then those that it had before. The home namespace is no single tenant's. */
export function callNamespacesOf(tenant: Tenant, settings: Settings): string[] {
  return namespacesOf(tenant, settings).filter((namespace, at) => at === 0 || namespace !== settings.namespace);
}

/** Whether Knative may want this name for a Service of one of the tenant's KServices. */
export function isKnatives(name: string, tenant: Tenant, kservices: string[]): boolean {
  if (!couldBeKnatives(name, tenant)) return false;
  // Knative puts an MD5 digest into a name that it has to cut.
  return /[0-9a-f]{32}/.test(name) || kservices.some((kservice) => name.includes(kservice));
}

/** Knative's names hold a KService's, and so the tenant's words, unless they were cut to the greatest length. */
function couldBeKnatives(name: string, { project, domain }: Tenant): boolean {
  return name.length === MAX_NAME || name.includes(`-${project}-${domain}`.toLowerCase());
}
