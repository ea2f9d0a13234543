import { type Cluster, listAll } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { HOME_LABEL } from "./marks.ts";

/** Asks the API server, as an informer may not show the newest yet. A mapped namespace need not exist. */
export async function listTenantNamespaces(home: Cluster, settings: Settings, signal: AbortSignal): Promise<string[]> {
  const mapped = Object.values(settings.tenants.overrides).flatMap(({ namespace, previousNamespaces = [] }) => [
    ...(namespace ? [namespace] : []),
    ...previousNamespaces,
  ]);
  const found = new Set(mapped);
  const madeByUs = { labels: { [HOME_LABEL]: settings.namespace } };
  for await (const { metadata } of listAll(home, "namespaces", madeByUs, signal)) found.add(metadata.name);
  found.delete(settings.namespace);
  return [...found];
}
