import type { EnvVar, PodContainer } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";

export const POD_SECRET_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

/** Tell Flyte's SDK, inside a pod, how to reach this API and the app's uploads. */
export function accessVariables(spec: Spec, primary: PodContainer, settings: Settings): EnvVar[] {
  // An operator or an app that names another API, such as Flyte's own, must not get half of our settings for it.
  const given = [...Object.keys(settings.defaultEnvVars), ...(primary.env ?? []).map(({ name }) => name)];
  const namesAnApi = given.includes("_U_EP_OVERRIDE") || given.includes("FLYTE_ADMIN_ENDPOINT");
  const api = settings.apiUrl && !namesAnApi ? Object.entries(apiVariables(settings.apiUrl)) : [];
  const bucket = readsUploads(spec, primary, settings) ? bucketVariables(settings) : [];
  return [...api.map(([name, value]) => ({ name, value })), ...bucket];
}

/** The SDK takes the API's address as host:port, and TLS for granted. */
export function apiVariables(apiUrl: string): Record<string, string> {
  const { hostname, port, protocol } = new URL(apiUrl);
  const isPlain = protocol === "http:";
  return { _U_EP_OVERRIDE: `${hostname}:${port || (isPlain ? 80 : 443)}`, ...(isPlain && { _U_INSECURE: "true" }) };
}

/** The bucket's variables redirect all of an app's s3:// reads, so an app that names no upload gets none. */
function readsUploads(spec: Spec, { command = [], args = [], env = [] }: PodContainer, { uploads }: Settings): boolean {
  if (!uploads.bucket) return false;
  const inputs = spec.inputs?.items.map(({ value }) => (value.case === "stringValue" ? value.value : "")) ?? [];
  const texts = [...command, ...args, ...env.map(({ value = "" }) => value), ...inputs];
  return texts.some((text) => text.includes(`s3://${uploads.bucket}/${uploads.prefix}/`));
}

function bucketVariables({ uploads: { endpoint, region, podSecret } }: Settings): EnvVar[] {
  const variables: EnvVar[] = [{ name: "AWS_REGION", value: region }];
  if (endpoint) variables.push({ name: "FLYTE_AWS_ENDPOINT", value: endpoint });
  if (!podSecret) return variables;
  const keys = POD_SECRET_KEYS.map((key) => ({
    name: `FLYTE_${key}`,
    valueFrom: { secretKeyRef: { name: podSecret, key } },
  }));
  return [...variables, ...keys];
}
