import { clone, create } from "@bufbuild/protobuf";
import {
  type App,
  AppSchema,
  Status_DeploymentStatus as Phase,
  phaseOf,
  type Spec,
  SpecSchema,
} from "@flyte-apps/shared/api";
import type { Api } from "../api.ts";
import { idOf, versionOf } from "../app-facts.ts";
import { applyEdits } from "./apply-edits.ts";

/**
 * The version that a change of a few fields is made to. After a failure that is the one which serves, so that the change
 * does not ship what failed.
 */
export async function startOfEdit(api: Api, current: App): Promise<App> {
  if (phaseOf(current) === Phase.ACTIVE) return current;
  const { versions, editRevision } = await api.admin.listVersions({ appId: idOf(current) });
  const serving = versions.find(({ revision }) => revision === editRevision && revision < versionOf(current))?.app;
  return serving ? withStateOf(current.spec ?? create(SpecSchema), serving) : current;
}

/** Undefined where an edit starts from the newest version, as people expect. */
export function describeStart(current: App, start: App): string | undefined {
  if (start === current) return undefined;
  return `Version ${versionOf(current)} has failed, so this change starts from version ${versionOf(start)}, which served last.`;
}

/** Going back to earlier code must not start a stopped app, or admit callers that the app no longer does. */
function withStateOf({ desiredState, ingress, securityContext }: Spec, earlier: App): App {
  const app = ingress?.private ? applyEdits(earlier, {}, { isPrivate: true }) : clone(AppSchema, earlier);
  if (app.spec) app.spec.desiredState = desiredState;
  if (app.spec?.securityContext && !securityContext?.allowAnonymous) app.spec.securityContext.allowAnonymous = false;
  return app;
}
