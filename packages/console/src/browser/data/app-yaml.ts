import { type JsonValue, toJson } from "@bufbuild/protobuf";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { stringify } from "yaml";
import { hideEnv } from "./env-values.ts";

export function toYaml(json: JsonValue, showEnv: boolean): string {
  return stringify(showEnv ? json : hideEnv(json), { lineWidth: 0 });
}

/** The app as one would write it in a file: no status and no revision. */
export function appYaml(app: App, showEnv: boolean): string {
  const metadata = app.metadata && { ...app.metadata, revision: 0n };
  return toYaml(toJson(AppSchema, { ...app, metadata, status: undefined }), showEnv);
}
