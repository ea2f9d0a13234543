import { PlanResponse_Action as Action, type App } from "@flyte-apps/shared/api";
import { versionOf } from "../app-facts.ts";

export interface Outcome {
  /** As it is stored now. */
  app: App;
  /** What the write did. UNSPECIFIED if it had no answer, but the app was then found to be as asked. */
  action: Action;
  warnings: string[];
}

/** A sentence on what a deploy did to the app called `name`. */
export function describeDeploy(name: string, { app, action }: Outcome): string {
  const version = `version ${versionOf(app)}`;
  const sentences: Partial<Record<Action, string>> = {
    [Action.NONE]: `${name} is unchanged, at ${version}.`,
    [Action.CREATE]: `Created ${name}.`,
    [Action.UPDATE]: `Updated ${name} to ${version}.`,
    [Action.START]: `Starting ${name}, at ${version}.`,
    [Action.STOP]: `Stopped ${name}, at ${version}.`,
  };
  return sentences[action] ?? `${name} is deployed, at ${version}.`;
}

export function describeRollback(name: string, target: bigint, { app, action }: Outcome): string {
  return action === Action.NONE
    ? `${name} is unchanged, as it already matches version ${target}.`
    : `Rolled ${name} back to version ${target}, as version ${versionOf(app)}.`;
}
