import { environmentName } from "@flyte-apps/server";

/** Configuration keys that a release had, and that are now refused. The changelog gives the upgrade step for each. */
export const REMOVED_KEYS = [["internalApps", "requireAllowAnonymous"]];

export function withoutRemovedKeys(config) {
  const copy = structuredClone(config);
  for (const [section, key] of REMOVED_KEYS) delete copy[section]?.[key];
  return copy;
}

export function withoutRemovedVariables(environment) {
  const removed = REMOVED_KEYS.map(environmentName);
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !removed.includes(name)));
}
