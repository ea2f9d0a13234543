import { DNS_SUBDOMAIN, envNameProblem } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import { Secret_MountType as MountType, type Secret } from "@flyte-apps/shared/api";
import type { Draft } from "./payload.ts";
import { mount } from "./volumes.ts";

const FOLDER = "/etc/flyte/secrets";
const SECRET_KEY = /^(?!\.$|\.\.)[\w.-]{1,253}$/;

export function secretField(index: number): string {
  return `spec.security_context.secrets[${index}]`;
}

/** Points the primary container at Kubernetes Secrets in the apps' namespace. */
export function referToSecrets(draft: Draft, secrets: Secret[]): void {
  for (const [index, secret] of secrets.entries()) {
    const field = secretField(index);
    const { group, key, envVar, mountRequirement } = secret;
    if (!SECRET_KEY.test(key)) throw invalid(`${field}.key`, "must be letters, digits, '-', '_' and '.'", key);
    if (!DNS_SUBDOMAIN.test(group || key)) {
      const rule = "names a Kubernetes Secret, so must be lower-case letters, digits, '-' and '.'";
      throw group ? invalid(`${field}.group`, rule, group) : invalid(`${field}.key`, `without a group, ${rule}`, key);
    }
    const asVariable = mountRequirement === MountType.ENV_VAR || (mountRequirement !== MountType.FILE && envVar !== "");
    if (asVariable) addVariable(draft, secret, field);
    else addFile(draft, secret, index);
  }
}

function addVariable({ primary }: Draft, { group, key, envVar }: Secret, field: string): void {
  const name = envVar || (group ? `${group}_${key}` : key).replace(/\W/g, "_").toUpperCase();
  const taken = primary.env?.some((variable) => variable.name === name);
  const problem = envNameProblem(name) ?? (taken ? "is taken by another variable" : undefined);
  if (problem) throw invalid(`${field}.env_var`, problem, name);
  primary.env = [{ name, valueFrom: { secretKeyRef: { name: group || key, key } } }, ...(primary.env ?? [])];
}

function addFile(draft: Draft, { group, key }: Secret, index: number): void {
  const item = { key, path: key.toLowerCase() };
  const mountPath = `${FOLDER}/${group || item.path}`;
  const mounted = draft.primary.volumeMounts?.find((other) => other.mountPath === mountPath && !other.subPath);
  const items = group && draft.pod.volumes?.find(({ name }) => name === mounted?.name)?.secret?.items;
  if (!items) {
    const volume = { name: `flyte-secret-${index}`, secret: { secretName: group || key, items: [item] } };
    mount(draft, volume, { mountPath, readOnly: true, ...(!group && { subPath: item.path }) }, secretField(index));
  } else if (items.some(({ path }) => path === item.path)) {
    throw invalid(`${secretField(index)}.key`, "would be the same file as an earlier secret", key);
  } else {
    items.push(item);
  }
}
