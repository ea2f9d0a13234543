import { ALL_NAMESPACES, type KService, listAll } from "@flyte-apps/kube";
import type { KubernetesCluster } from "@flyte-apps/kube/rest";
import { FLYTE_KEYS } from "../model/stored/names.ts";
import { isOurs } from "../model/tenancy.ts";
import type { Installation } from "./check.ts";

/** The cluster in all the namespaces where apps may lie. */
export function whereAppsLie({ cluster, settings }: Installation): KubernetesCluster {
  return settings.tenants.enabled ? cluster.in(ALL_NAMESPACES) : cluster;
}

export async function* ourServices(installation: Installation): AsyncGenerator<KService> {
  const selector = { labels: { [FLYTE_KEYS.managed]: "true" } };
  for await (const service of listAll(whereAppsLie(installation), "services", selector))
    if (isOurs(service, installation.settings)) yield service;
}
