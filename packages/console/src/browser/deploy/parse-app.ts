import { fromJson, isMessage, type Message, toJson } from "@bufbuild/protobuf";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { appDocuments, appJson } from "@flyte-apps/shared/app-document";
import { isObject, restoreEnv } from "../data/env-values.ts";

/** One App from YAML or JSON. `base` supplies hidden env values, and the fields that our protos do not know. */
export function parseApp(text: string, base: App): App {
  const documents = appDocuments(text);
  if (documents.length > 1) throw new Error(`This holds ${documents.length} documents; deploy one app at a time.`);
  const app = fromJson(AppSchema, restoreEnv(appJson(documents[0] ?? {}), toJson(AppSchema, base)));
  keepUnknownFields(app, base);
  return app;
}

function keepUnknownFields(edited: Message, base: Message): void {
  if (base.$unknown) edited.$unknown = base.$unknown;
  const unwrap = (value: unknown) => (isObject(value) && "case" in value ? value.value : value);
  for (const [key, value] of Object.entries(base)) {
    const [to, from] = [unwrap(Reflect.get(edited, key)), unwrap(value)];
    if (isMessage(to) && isMessage(from) && to.$typeName === from.$typeName) keepUnknownFields(to, from);
  }
}
