import type { AppName } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { settingsOfTenant, type Tenant } from "./tenancy.ts";

/** No project's name starts with an underscore. The operator's prefix may hold other things, which tenants must not get. */
export const DATA_FOLDER = "_data";

/** The folders that are a tenant's, as URLs that end in a slash. */
export interface TenantFolders {
  /** Its apps may read this one. */
  uploads: string;
  /** They may read and write this one. */
  data: string | undefined;
}

export function foldersOf(tenant: Tenant, settings: Settings): TenantFolders {
  return { uploads: uploadsUrl(settings) + tenantFolder(tenant), data: dataFolderOf(tenant, settings) };
}

export function uploadsUrl({ uploads: { bucket, prefix } }: Settings): string {
  return `s3://${bucket}/${prefix}/`;
}

export function tenantFolder({ project, domain }: Tenant): string {
  return `${project}/${domain}/`;
}

/** What `{{.rawOutputDataPrefix}}` becomes for an app whose pods run in this namespace. */
export function rawDataPath(id: AppName, namespace: string, settings: Settings): string | undefined {
  const folder = namespace === settings.namespace ? undefined : dataFolderOf(id, settings);
  return folder ? folder + id.name : settings.rawOutputDataPrefix;
}

function dataFolderOf(tenant: Tenant, settings: Settings): string | undefined {
  const root = dataRootOf(settings);
  return root && root + tenantFolder(tenant);
}

/** The folder of all tenants' data. Undefined where data goes to a path on the pod's own disk, or nowhere. */
export function dataRootOf(settings: Settings): string | undefined {
  const root = settings.rawOutputDataPrefix || (settings.uploads.bucket && uploadsUrl(settings));
  if (!root || !/^(?!file:)\w+:\/\//.test(root)) return undefined;
  return `${root.replace(/\/+$/, "")}/${DATA_FOLDER}/`;
}

/** Whether the pods in a tenant's namespace reach the bucket through us, and not with an identity of their own. */
export function usesBucketProxy(tenant: Tenant, settings: Settings): boolean {
  return settings.uploads.bucket !== undefined && settingsOfTenant(tenant, settings).bucketAccess === "proxy";
}
