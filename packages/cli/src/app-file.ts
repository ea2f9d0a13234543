import { buffer } from "node:stream/consumers";
import { create, fromJson } from "@bufbuild/protobuf";
import { readYamlFile } from "@flyte-apps/server/yaml-file";
import { appKey, checkId, DECODE_OPTIONS, invalid, messageOf, SetupError } from "@flyte-apps/shared";
import { type App, AppSchema, IdentifierSchema } from "@flyte-apps/shared/api";
import { appDocuments, appJson } from "@flyte-apps/shared/app-document";

/** For apps whose id leaves these out. */
interface Defaults {
  project?: string;
  domain?: string;
}

/** Every App in these YAML or JSON files. `-` is standard input. A document is one App or a list of them. */
export async function readAppFiles(paths: string[], defaults: Defaults = {}): Promise<App[]> {
  const stdin = paths.includes("-") ? await buffer(process.stdin) : undefined;
  const sources = new Map<string, string>();
  return paths.flatMap((path) => {
    const file = path === "-" ? "standard input" : path;
    const documents = readYamlFile((path === "-" && stdin) || path, appDocuments);
    if (documents.length === 0) throw new SetupError(`${file}: holds no app`);
    return documents.map((document, index) => {
      const source = documents.length > 1 ? `${file}, app ${index + 1}` : file;
      try {
        const { app, key } = toApp(document, defaults);
        if (sources.has(key)) throw invalid("metadata.id", `${key} is also in ${sources.get(key)}`);
        sources.set(key, source);
        return app;
      } catch (error) {
        throw new SetupError(`${source}: ${messageOf(error)}`);
      }
    });
  });
}

function toApp(document: unknown, { project = "", domain = "" }: Defaults): { app: App; key: string } {
  const app = fromJson(AppSchema, appJson(document), DECODE_OPTIONS);
  const id = app.metadata?.id ?? create(IdentifierSchema);
  id.project ||= project;
  id.domain ||= domain;
  const key = appKey(checkId(id, "metadata.id"));
  if (!app.spec?.appPayload.case) throw invalid("spec", "needs a container or a pod");
  return { app, key };
}
