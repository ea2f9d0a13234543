import { fromJson, type JsonValue } from "@bufbuild/protobuf";
import { DECODE_OPTIONS, readYamlFile } from "@flyte-apps/shared";
import { type App, AppSchema } from "@flyte-apps/shared/api";

/** Every App in these YAML or JSON files. `-` is standard input. */
export function readAppFiles(paths: string[]): App[] {
  const documents = paths.flatMap((path) => readYamlFile(path === "-" ? 0 : path));
  return documents.map((document) => fromJson(AppSchema, document as JsonValue, DECODE_OPTIONS));
}
