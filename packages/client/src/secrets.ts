import { Code } from "@connectrpc/connect";
import type { SecretSpec } from "@flyte-apps/shared/api";
import { type Api, hasCode, ifNotFound } from "./api.ts";

/** An empty project means every project, and an empty domain every domain. */
export interface SecretName {
  project: string;
  domain: string;
  name: string;
}

export const WHEN_APPS_SEE_A_SECRET =
  "Replicas that are running keep the value that they started with. Restart an app to apply the change.";
export const WHEN_APPS_MISS_A_SECRET =
  "Replicas that are running keep its value, but new ones cannot start without it. Restart an app to have it " +
  "read a secret of this name from a wider scope.";

/** Such as "demo/dev", "all projects in dev" or "all apps". */
export function scopeOf({ project, domain }: Omit<SecretName, "name">): string {
  if (project) return `${project}/${domain}`;
  return domain ? `all projects in ${domain}` : "all apps";
}

/** Creates a secret, or replaces its value and keeps its type. Resolves to which it did. */
export async function setSecret(api: Api, id: SecretName, value: SecretSpec["value"]): Promise<"Created" | "Replaced"> {
  const existing = await api.secrets.getSecret({ id }).catch(ifNotFound);
  const request = { id, secretSpec: { value, type: existing?.secret?.secretMetadata?.type } };
  if (!existing) {
    try {
      await api.secrets.createSecret(request);
      return "Created";
    } catch (error) {
      if (!hasCode(error, Code.AlreadyExists)) throw error;
    }
  }
  await api.secrets.updateSecret(request);
  return "Replaced";
}
