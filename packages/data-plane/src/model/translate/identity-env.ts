import type { AppName } from "@flyte-apps/shared";
import type { Settings } from "../../config.ts";
import { callsGoThroughGateway } from "../call-names.ts";
import { clusterHost } from "../stored/names.ts";
import { namespaceOf } from "../tenancy.ts";

/** Tell Flyte's SDK, inside a pod that runs in `namespace`, which app it is and where the others are. */
export function identityVariables(id: AppName, namespace: string, settings: Settings) {
  return {
    FLYTE_INTERNAL_EXECUTION_PROJECT: id.project,
    FLYTE_INTERNAL_EXECUTION_DOMAIN: id.domain,
    INTERNAL_APP_ENDPOINT_PATTERN: `http://${hostPattern(id, namespace, settings)}`,
  };
}

function hostPattern(id: AppName, namespace: string, settings: Settings): string {
  if (callsGoThroughGateway(settings)) return clusterHost("{app_fqdn}", namespaceOf(id, settings));
  const template = settings.namespacedNameSuffixTemplate;
  const suffix = template.replace(/\{\{\s*(project|domain)\s*\}\}/g, (_, part: "project" | "domain") => id[part]);
  return clusterHost(`{app_fqdn}-${suffix.toLowerCase()}`, namespace);
}
