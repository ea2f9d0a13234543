import type { SecretContent } from "./stored/provided-secret.ts";
import type { Tenant } from "./tenancy.ts";

/** With this a tenant's pods sign their requests to the bucket proxy. The store itself does not know it. */
export interface BucketKey {
  id: string;
  secret: string;
}

/** The keys in the data of any Secret that gives pods access to the bucket. */
export const POD_SECRET_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] as const;

/** It tells the proxy whose key this is, and where that is kept. None of its parts can hold a dot. */
export function accessKeyId({ project, domain }: Tenant, namespace: string): string {
  return `${project}.${domain}.${namespace}`;
}

export function holderOf(id: string): { tenant: Tenant; namespace: string } | undefined {
  const [project, domain, namespace, ...rest] = id.split(".");
  return project && domain && namespace && rest.length === 0 ? { tenant: { project, domain }, namespace } : undefined;
}

export function toSecretContent({ id, secret }: BucketKey): SecretContent {
  return { type: "Opaque", data: { AWS_ACCESS_KEY_ID: btoa(id), AWS_SECRET_ACCESS_KEY: btoa(secret) } };
}

export function bucketKeyIn({ data }: SecretContent): BucketKey | undefined {
  const [id, secret] = POD_SECRET_KEYS.map((key) => atob(data?.[key] ?? ""));
  return id && secret ? { id, secret } : undefined;
}
