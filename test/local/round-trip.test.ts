// Opening any app and saving it changes nothing: in the console's form, in its YAML editor, and through `get -o yaml`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { create, fromJson, ScalarType, toJson } from "@bufbuild/protobuf";
import { containerOf, editableJson } from "@flyte-apps/client";
import { AppSchema, ContainerSchema, MetaSchema, SpecSchema } from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readAppFiles } from "../../packages/cli/src/app-file.ts";
import { formatData } from "../../packages/cli/src/commands/output.ts";
import { appOf, draftOf, withEnvShown } from "../../packages/console/src/browser/deploy/draft.ts";
import { scratchFolder } from "../support/servers.ts";

const RUNS = { seed: 12, numRuns: 40 };
const ID = { project: "p", domain: "d", name: "n" };

const words = fc.constantFrom("no", "ON", "2024_01", "1.10", "0o7", "1e3", "~", "null", "<<", "env", "<hidden A>", "");
const marks = fc.constantFrom(..."a-:#,'\"\\$ \t\n\r\u00a0\u001b\u0085é{[*&!|", "\r\n", "---");
const text = fc.oneof(words, fc.string({ unit: marks, maxLength: 6 }));
const few = (item) => fc.array(item, { maxLength: 3 });
const scalar = fc.oneof(text, fc.boolean(), fc.integer(), fc.constantFrom(0.5, 1e21, 1e-7, null));
const podSpec = fc.record({
  hostname: text,
  priority: scalar,
  nodeSelector: fc.dictionary(text, text, { maxKeys: 2, noNullPrototype: true }),
  containers: few(
    fc.record({
      args: few(text),
      env: few(fc.record({ name: text, value: text })),
      resources: fc.record({ limits: fc.record({ cpu: scalar }) }),
    }),
  ),
});
const WELL_KNOWN = {
  "google.protobuf.Struct": podSpec,
  "google.protobuf.Duration": fc.nat(86_400_000).map((ms) => `${ms / 1000}s`),
  "google.protobuf.Timestamp": fc.constant("2026-01-02T03:04:05.006Z"),
};

/** The JSON of any message of this schema. */
function anyMessage(schema) {
  const anyItem = ({ message, enum: choices, scalar: type }) => {
    if (message) return WELL_KNOWN[message.typeName] ?? anyMessage(message);
    if (choices) return fc.constantFrom(...choices.values.map(({ name }) => name));
    return { [ScalarType.STRING]: text, [ScalarType.BOOL]: fc.boolean() }[type] ?? fc.nat();
  };
  const anyValue = (field) => {
    if (field.fieldKind === "map") return fc.dictionary(text, anyItem(field), { maxKeys: 2 });
    return field.fieldKind === "list" ? few(anyItem(field)) : anyItem(field);
  };
  const anyEntry = (member) =>
    member.fields ? fc.oneof(...member.fields.map(anyEntry)) : fc.tuple(fc.constant(member.jsonName), anyValue(member));
  const entries = schema.members.map((member) => fc.option(anyEntry(member)));
  return fc.tuple(...entries).map((chosen) => Object.fromEntries(chosen.filter(Boolean)));
}

const anyApp = fc
  .tuple(anyMessage(MetaSchema), anyMessage(SpecSchema))
  .filter(([, spec]) => spec.container ?? spec.pod)
  .map(([metadata, spec]) => fromJson(AppSchema, { metadata: { ...metadata, id: ID, revision: 0 }, spec }));

/** What a browser's text box makes of its text. */
const inTextBox = (typed) => typed.replace(/\r\n?/g, "\n");

test("in the YAML editor, with env values shown and hidden", () => {
  const property = fc.property(anyApp, fc.boolean(), (app, showEnv) => {
    const opened = draftOf(app, { mode: "yaml", showEnv });
    const draft = { ...opened, text: inTextBox(opened.text) };
    for (const saved of [draft, withEnvShown(withEnvShown(draft, !showEnv), showEnv)])
      expect(editableJson(appOf(saved))).toEqual(editableJson(app));
  });
  return fc.assert(property, RUNS);
});

test("through a file that get -o yaml has printed", () => {
  const file = join(scratchFolder(), "app.yaml");
  const property = fc.property(anyApp, async (app) => {
    writeFileSync(file, `${formatData("yaml", toJson(AppSchema, app))}\n`);
    expect((await readAppFiles([file])).map(({ app }) => editableJson(app))).toEqual([editableJson(app)]);
  });
  return fc.assert(property, RUNS);
});

test("in the form", () => {
  const property = fc.property(anyApp, (app) => {
    expect(appOf(draftOf(app, { mode: "form", showEnv: false }))).toEqual(app);
  });
  return fc.assert(property, RUNS);
});

test("and in the form, one more argument and another request leave the others as they are", () => {
  const requests = [
    { name: "CPU", value: "1" },
    { name: "MEMORY", value: "1Gi" },
  ];
  const property = fc.property(few(text), (args) => {
    const value = fromJson(ContainerSchema, { args, resources: { requests } });
    const draft = draftOf(create(AppSchema, { spec: { appPayload: { case: "container", value } } }), { mode: "form" });
    const fields = { ...draft.fields, args: inTextBox(`${draft.fields.args} more`), cpu: "2" };
    expect(toJson(ContainerSchema, containerOf(appOf({ ...draft, fields })))).toEqual({
      args: [...args, "more"],
      resources: { requests: requests.with(0, { name: "CPU", value: "2" }) },
    });
  });
  return fc.assert(property, { ...RUNS, numRuns: 10 * RUNS.numRuns });
});
