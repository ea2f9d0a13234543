import { buffer } from "node:stream/consumers";
import { create, fromJson } from "@bufbuild/protobuf";
import { readYamlFile } from "@flyte-apps/server/yaml-file";
import { appKey, checkId, DECODE_OPTIONS, isRecord, SetupError } from "@flyte-apps/shared";
import { type App, AppSchema, IdentifierSchema } from "@flyte-apps/shared/api";
import { appDocuments, appJson, Mistakes } from "@flyte-apps/shared/app-document";
import { host } from "./host.ts";

/** For apps whose id leaves these out. */
interface Defaults {
  project?: string;
  domain?: string;
}

export interface AppToDeploy {
  app: App;
  /** Whether the person has said that it is not private, which the App itself cannot tell from silence. */
  makePublic: boolean;
}

/**
 * Every App in these YAML or JSON files. `-` is standard input. A document is one App or a list of them. Throws the
 * mistakes of all files together, one to a line.
 */
export async function readAppFiles(paths: string[], defaults: Defaults = {}): Promise<AppToDeploy[]> {
  const stdin = paths.includes("-") ? await buffer(host().stdin) : undefined;
  const problems: string[] = [];
  const found = new Map<string, AppToDeploy & { source: string }>();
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
        else if (read) found.set(read.key, { ...read, source });
        for (const message of mistakes.messages) problems.push(`${source}: ${message}`);
      }
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length > 0) throw new SetupError(problems.join("\n"));
  return Array.from(found.values(), ({ app, makePublic }) => ({ app, makePublic }));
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
  const { ingress } = isRecord(json) && isRecord(json.spec) ? json.spec : {};
  return key ? { app, key, makePublic: isRecord(ingress) && ingress.private === false } : undefined;
}
