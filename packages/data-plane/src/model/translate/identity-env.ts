import type { AppName } from "@flyte-apps/shared";
import type { Settings } from "../../config.ts";

/** Tell Flyte's SDK, inside a pod that runs in `namespace`, which app it is and where the others are. */
export function identityVariables(
  id: AppName,
  namespace: string,
  { namespacedNameSuffixTemplate: template }: Settings,
) {
  const suffix = template.replace(/\{\{\s*(project|domain)\s*\}\}/g, (_, part: "project" | "domain") => id[part]);
  return {
    FLYTE_INTERNAL_EXECUTION_PROJECT: id.project,
    FLYTE_INTERNAL_EXECUTION_DOMAIN: id.domain,
    INTERNAL_APP_ENDPOINT_PATTERN: `http://{app_fqdn}-${suffix.toLowerCase()}.${namespace}.svc`,
  };
}
