import type { StringMap } from "@flyte-apps/kube";
import type { AppName } from "@flyte-apps/shared";
import { type Secret, Secret_MountTypeSchema } from "@flyte-apps/shared/api";
import type { Draft } from "./payload.ts";
import { secretField } from "./secrets.ts";

const ALPHABET = "abcdefghijklmnopqrstuvwxyz123456";

const INJECT_LABEL = "inject-flyte-secrets";
const ANNOTATION_PREFIX = "flyte.secrets/";

/** Flyte's pod webhook believes these labels, and gives a pod the secrets of the project that they name. */
export function scopeLabels({ project, domain }: AppName): StringMap {
  return { organization: "flyte", project, domain };
}

export function asksWebhook(key: string): boolean {
  return key === INJECT_LABEL || key.startsWith(ANNOTATION_PREFIX);
}

/** Asks Flyte's pod webhook to inject the secrets. */
export function askWebhookForSecrets({ labels, annotations, mistakes }: Draft, id: AppName, secrets: Secret[]): void {
  if (secrets.length === 0) return;
  Object.assign(labels, { [INJECT_LABEL]: "true" }, scopeLabels(id));
  for (const [index, secret] of secrets.entries()) {
    if (!secret.key && !secret.group) mistakes.add(secretField(index), "needs a key or a group");
    annotations[`${ANNOTATION_PREFIX}s${index}`] = base32(textFormat(secret));
  }
}

function textFormat({ group, groupVersion, key, mountRequirement, envVar }: Secret): string {
  const quoted = (text: string) => text && JSON.stringify(text);
  const fields = {
    group: quoted(group),
    group_version: quoted(groupVersion),
    key: quoted(key),
    mount_requirement: mountRequirement && (Secret_MountTypeSchema.value[mountRequirement]?.name ?? mountRequirement),
    env_var: quoted(envVar),
  };
  return Object.entries(fields)
    .map(([name, value]) => (value ? `${name}: ${value}\n` : ""))
    .join("");
}

/** Unpadded, and in Flyte's own alphabet. */
function base32(text: string): string {
  const bits = Array.from(Buffer.from(text), (byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{1,5}/g, (group) => ALPHABET.charAt(Number.parseInt(group.padEnd(5, "0"), 2)));
}
