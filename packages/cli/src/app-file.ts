import { buffer } from "node:stream/consumers";
import { create, fromJson } from "@bufbuild/protobuf";
import { readYamlFile } from "@flyte-apps/server/yaml-file";
import { appKey, checkId, DECODE_OPTIONS, SetupError } from "@flyte-apps/shared";
import { type App, AppSchema, IdentifierSchema } from "@flyte-apps/shared/api";
import { appDocuments, appJson, Mistakes } from "@flyte-apps/shared/app-document";
import { host } from "./host.ts";

/** For apps whose id leaves these out. */
interface Defaults {
  project?: string;
  domain?: string;
}

/**
 * Every App in these YAML or JSON files. `-` is standard input. A document is one App or a list of them. Throws the
 * mistakes of all files together, one to a line.
 */
export async function readAppFiles(paths: string[], defaults: Defaults = {}): Promise<App[]> {
  const stdin = paths.includes("-") ? await buffer(host().stdin) : undefined;
  const problems: string[] = [];
  const found = new Map<string, { app: App; source: string }>();
  for (const path of paths) {
    const file = path === "-" ? "standard input" : path;
    try {
      const documents = readYamlFile((path === "-" && stdin) || path, appDocuments);
      if (documents.length === 0) problems.push(`${file}: holds no app`);
      for (const [index, document] of documents.entries()) {
        const source = documents.length > 1 ? `${file}, app ${index + 1}` : file;
        const mistakes = new Mistakes();
        const read = readApp(document, defaults, mistakes);
        const twin = read && found.get(read.key);
        if (twin) mistakes.messages.push(`metadata.id: ${read.key} is also in ${twin.source}`);
        else if (read) found.set(read.key, { app: read.app, source });
        for (const message of mistakes.messages) problems.push(`${source}: ${message}`);
      }
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length > 0) throw new SetupError(problems.join("\n"));
  return Array.from(found.values(), ({ app }) => app);
}

/** As much of the app as can be read, or undefined if it has no valid id. */
function readApp(document: unknown, { project = "", domain = "" }: Defaults, mistakes: Mistakes) {
  const json = appJson(document, mistakes);
  const app = json && mistakes.attempt(() => fromJson(AppSchema, json, DECODE_OPTIONS));
  if (!app) return undefined;
  const id = app.metadata?.id ?? create(IdentifierSchema);
  id.project ||= project;
  id.domain ||= domain;
  const key = mistakes.attempt(() => appKey(checkId(id, "metadata.id")));
  if (!app.spec?.appPayload.case) mistakes.messages.push("spec: needs a container or a pod");
  return key ? { app, key } : undefined;
}
