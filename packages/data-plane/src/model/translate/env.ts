import { isDeepStrictEqual } from "node:util";
import type { EnvVar } from "@flyte-apps/kube";
import { envNameProblem } from "@flyte-apps/kube";
import type { AppName } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { ACCESS_VARIABLES, bucketVariables } from "./bucket-env.ts";
import { isSidecar } from "./containers.ts";
import { identityVariables } from "./identity-env.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Draft } from "./payload.ts";
import { accessVariables } from "./sdk-env.ts";

/** Checks every container's variables, and puts the configured and Flyte's own under the primary one's. */
export function settleEnv(
  { pod, primary, fieldOf, mistakes }: Draft,
  id: AppName,
  namespace: string,
  spec: Spec,
  settings: Settings,
): void {
  for (const container of pod.containers) {
    if (!container.env) continue;
    const field = `${fieldOf(container)}.env`;
    checkVariables(container.env, field, isSidecar(pod, container), mistakes);
    container.env = withoutRepeats(container.env, field, mistakes);
  }
  for (const container of pod.initContainers ?? [])
    checkVariables(container.env ?? [], `${fieldOf(container)}.env`, true, mistakes);
  const own = primary.env ?? [];
  const fromSecrets = spec.securityContext?.secrets.map(({ envVar }) => envVar) ?? [];
  // A key to the bucket among the defaults would open every tenant's code to every other.
  const defaults = Object.entries(settings.defaultEnvVars).filter(
    ([name]) => namespace === settings.namespace || !settings.uploads.bucket || !ACCESS_VARIABLES.includes(name),
  );
  const inherited = new Map<string, EnvVar>(defaults.map(([name, value]) => [name, { name, value }]));
  for (const [name, value] of Object.entries(identityVariables(id, namespace, settings)))
    inherited.set(name, { name, value });
  for (const variable of [
    ...accessVariables(primary, settings),
    ...bucketVariables(id, namespace, spec, primary, settings),
  ])
    if (!inherited.has(variable.name) && !fromSecrets.includes(variable.name)) inherited.set(variable.name, variable);
  for (const { name } of own) inherited.delete(name);
  // A value can refer only to variables before it, so the app's own come last.
  primary.env = [...inherited.values(), ...own];
}

export function fillOutputPrefix({ primary }: Draft, prefix: string | undefined): void {
  if (!prefix) return;
  const fill = (word: string) => word.replace(/\{\{\s*\.rawOutputDataPrefix\s*\}\}/g, () => prefix);
  primary.command &&= primary.command.map(fill);
  primary.args &&= primary.args.map(fill);
}

function checkVariables(env: EnvVar[], field: string, mayNamePort: boolean, mistakes: Mistakes): void {
  for (const [index, { name, value, valueFrom }] of env.entries()) {
    const at = `${field}[${index}]`;
    const problem = mayNamePort && name === "PORT" ? undefined : envNameProblem(name);
    if (problem) mistakes.add(at, `the name ${problem}`, name);
    if (value?.includes("\0")) mistakes.add(at, "the value must not hold a NUL character", name);
    if (value && valueFrom) mistakes.add(at, "takes value or valueFrom, not both", name);
  }
}

function withoutRepeats(env: EnvVar[], field: string, mistakes: Mistakes): EnvVar[] {
  const byName = new Map<string, EnvVar>();
  for (const [index, variable] of env.entries()) {
    const { name } = variable;
    if (byName.has(name) && !isDeepStrictEqual(byName.get(name), variable)) {
      mistakes.add(`${field}[${index}]`, "the name is given twice, with different values", name);
    }
    byName.set(name, variable);
  }
  return [...byName.values()];
}
