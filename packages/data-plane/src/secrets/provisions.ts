import { randomBytes } from "node:crypto";
import type { Cluster, KubeSecret } from "@flyte-apps/kube";
import { accessKeyId, bucketKeyIn, toSecretContent } from "../model/bucket-key.ts";
import { BUCKET_KEY_SECRET, type SecretContent } from "../model/stored/provided-secret.ts";
import { PULL_SECRET_TYPE, pullSecretCopyName, storedSecretName } from "../model/stored/stored-secret.ts";
import type { Tenant } from "../model/tenancy.ts";

/** A Secret that a tenant's namespace is to have. */
export interface Provision {
  name: string;
  /** The Secret in the home namespace that it is a copy of. */
  source?: string;
  /** What it must hold now, given what it holds. Undefined if it must not exist. */
  content(current: KubeSecret | undefined, signal: AbortSignal): Promise<SecretContent | undefined>;
}

const PULL_SECRET_TYPES = [PULL_SECRET_TYPE, "kubernetes.io/dockercfg"];

export function storedSecretCopy(home: Cluster, objectName: string): Provision {
  return copyOf(home, objectName, objectName, (source) => storedSecretName(source) !== undefined);
}

/** Any other type is of no use to the kubelet, and may be a Secret that must stay at home. */
export function pullSecretCopy(home: Cluster, name: string): Provision {
  return copyOf(home, name, pullSecretCopyName(name), ({ type = "" }) => PULL_SECRET_TYPES.includes(type));
}

function copyOf(home: Cluster, source: string, name: string, mayCopy: (source: KubeSecret) => boolean): Provision {
  return {
    name,
    source,
    async content(_, signal) {
      const secret = await home.get("secrets", source, { signal });
      return secret && mayCopy(secret) ? { type: secret.type, data: secret.data } : undefined;
    },
  };
}

/** The key is random and kept nowhere else, so it never expires, and deleting its Secret revokes it. */
export function bucketKey(tenant: Tenant, namespace: string): Provision {
  const id = accessKeyId(tenant, namespace);
  return {
    name: BUCKET_KEY_SECRET,
    async content(current) {
      const key = current && bucketKeyIn(current);
      return toSecretContent(key?.id === id ? key : { id, secret: randomBytes(30).toString("base64url") });
    },
  };
}
