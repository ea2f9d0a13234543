import { fromJson, isMessage, type JsonValue, type Message, toJson } from "@bufbuild/protobuf";
import { DECODE_OPTIONS, isRecord } from "@flyte-apps/shared";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { appDocuments, appJson, Mistakes, toYaml } from "@flyte-apps/shared/app-document";

/** The part of an app that people write: no status and no revision. */
export function editableJson(app: App): JsonValue {
  const metadata = app.metadata && { ...app.metadata, revision: 0n };
  return toJson(AppSchema, { ...app, metadata, status: undefined });
}

/** The reverse. JSON cannot hold fields that our protos do not know, so those are taken from `base`. */
export function appFromJson(json: JsonValue, base: App): App {
  const app = fromJson(AppSchema, json, DECODE_OPTIONS);
  keepUnknownFields(app, base);
  return app;
}

export function appYaml(app: App): string {
  return toYaml(editableJson(app));
}

/** One App from YAML or JSON that began as the text of `base`. Throws all its mistakes, one to a line. */
export function parseApp(text: string, base: App): App {
  const documents = appDocuments(text);
  if (documents.length > 1) throw new Error(`This holds ${documents.length} documents; deploy one app at a time.`);
  const mistakes = new Mistakes();
  const json = appJson(documents[0] ?? {}, mistakes);
  if (!json || mistakes.messages.length > 0) throw new Error(mistakes.messages.join("\n"));
  return appFromJson(json, base);
}

function keepUnknownFields(edited: Message, base: Message): void {
  if (base.$unknown) edited.$unknown = base.$unknown;
  const unwrapOneof = (value: unknown) => (isRecord(value) && "case" in value ? value.value : value);
  for (const [key, value] of Object.entries(base)) {
    const [to, from] = [unwrapOneof(Reflect.get(edited, key)), unwrapOneof(value)];
    if (isMessage(to) && isMessage(from) && to.$typeName === from.$typeName) keepUnknownFields(to, from);
  }
}
