import { isDeepStrictEqual } from "node:util";
import type { EnvVar } from "@flyte-apps/kube";
import { envNameProblem } from "@flyte-apps/kube";
import { type AppName, invalid } from "@flyte-apps/shared";
import type { Settings } from "../../config.ts";
import type { Draft } from "./payload.ts";

/** Checks every container's variables, and puts the configured and Flyte's own under the primary one's. */
export function settleEnv({ pod, primary, fieldOf }: Draft, id: AppName, settings: Settings): void {
  for (const container of pod.containers) {
    const isSidecar = pod.containers.length > 1 && !container.ports?.length;
    if (container.env) container.env = checked(container.env, `${fieldOf(container)}.env`, isSidecar);
  }
  const own = primary.env ?? [];
  const inherited = Object.entries({ ...settings.defaultEnvVars, ...flyteVariables(id, settings) })
    .filter(([name]) => !own.some((variable) => variable.name === name))
    .map(([name, value]) => ({ name, value }));
  // A value can refer only to variables before it, so the app's own come last.
  primary.env = [...inherited, ...own];
}

export function fillOutputPrefix({ primary }: Draft, { rawOutputDataPrefix: prefix }: Settings): void {
  if (!prefix) return;
  const fill = (word: string) => word.replace(/\{\{\s*\.rawOutputDataPrefix\s*\}\}/g, () => prefix);
  primary.command &&= primary.command.map(fill);
  primary.args &&= primary.args.map(fill);
}

function checked(env: EnvVar[], field: string, mayNamePort: boolean): EnvVar[] {
  const byName = new Map<string, EnvVar>();
  for (const [index, variable] of env.entries()) {
    const { name } = variable;
    const problem = mayNamePort && name === "PORT" ? undefined : envNameProblem(name);
    if (problem) throw invalid(`${field}[${index}]`, `the name ${problem}`, name);
    if (variable.value?.includes("\0"))
      throw invalid(`${field}[${index}]`, "the value must not hold a NUL character", name);
    if (byName.has(name) && !isDeepStrictEqual(byName.get(name), variable)) {
      throw invalid(`${field}[${index}]`, "the name is given twice, with different values", name);
    }
    byName.set(name, variable);
  }
  return [...byName.values()];
}

function flyteVariables(id: AppName, { namespacedNameSuffixTemplate: template, namespace }: Settings) {
  const suffix = template.replace(/\{\{\s*(project|domain)\s*\}\}/g, (_, part: "project" | "domain") => id[part]);
  return {
    FLYTE_INTERNAL_EXECUTION_PROJECT: id.project,
    FLYTE_INTERNAL_EXECUTION_DOMAIN: id.domain,
    INTERNAL_APP_ENDPOINT_PATTERN: `http://{app_fqdn}-${suffix.toLowerCase()}.${namespace}.svc.cluster.local`,
  };
}
