import { hash } from "node:crypto";
import type { KubeSecret, ObjectMeta, Selector } from "@flyte-apps/kube";
import { STORED_SECRET_NAME } from "./stored-secret.ts";

// A provided Secret is one that we put into a tenant's namespace: the copy of a Secret in the home namespace, or the
// tenant's key to the bucket proxy.

/** Its value is the home namespace, which tells installations apart. */
export const PROVIDED_LABEL = "flyte.org/provided-secret";
const COPY_OF = "flyte.org/copy-of";
const WANTED_AT = "flyte.org/wanted-at";

export const BUCKET_KEY_SECRET = "flyte-apps-bucket-key";

export type SecretContent = Pick<KubeSecret, "type" | "data">;

export function isProvidedName(secret: string): boolean {
  return secret === BUCKET_KEY_SECRET || STORED_SECRET_NAME.test(secret);
}

export function providedSelector(home: string): Selector {
  return { labels: { [PROVIDED_LABEL]: home } };
}

export function isProvidedBy(home: string, { metadata }: KubeSecret): boolean {
  return metadata.labels?.[PROVIDED_LABEL] === home;
}

export function providedKeys(home: string, source: string | undefined, now: number): Omit<ObjectMeta, "name"> {
  return {
    labels: { [PROVIDED_LABEL]: home },
    annotations: { ...(source && { [COPY_OF]: source }), [WANTED_AT]: new Date(now).toISOString() },
  };
}

/** The Secret in the home namespace that this one is a copy of. */
export function sourceOf({ metadata }: KubeSecret): string | undefined {
  return metadata.annotations?.[COPY_OF];
}

/** When it was last written, or asked for by a deploy. */
export function wantedAt({ metadata }: KubeSecret): number {
  return Date.parse(metadata.annotations?.[WANTED_AT] ?? "") || 0;
}

/** For comparing in memory. It is never stored, since a short value could be guessed from it. */
export function contentDigest({ type = "Opaque", data = {} }: SecretContent): string {
  const entries = Object.entries(data).sort(([one], [other]) => (one < other ? -1 : 1));
  return hash("sha256", JSON.stringify([type, entries]), "base64");
}
