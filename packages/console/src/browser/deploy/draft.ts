import { appYaml, type HiddenValues, hideEnvValues, parseApp, showEnvValues } from "@flyte-apps/client";
import type { App } from "@flyte-apps/shared/api";
import { applyFields, type Fields, fieldsOf } from "./form-fields.ts";

/** What is being typed, and the app that it was made from, which holds all that the editor does not show. */
export type Draft = { base: App; showEnv: boolean } & (
  | { mode: "form"; fields: Fields }
  | { mode: "yaml"; text: string; hidden?: HiddenValues }
);

export function draftOf(base: App, { mode, showEnv }: Pick<Draft, "mode" | "showEnv">): Draft {
  if (mode === "form") return { base, showEnv, mode, fields: fieldsOf(base) };
  // An empty editor shows an example.
  const text = appYaml(base).replace(/^\{\}\n$/, "");
  return withEnvShown({ base, showEnv: true, mode, text }, showEnv);
}

export function withEnvShown(draft: Draft, showEnv: boolean): Draft {
  if (draft.mode === "form") return { ...draft, showEnv };
  const text = draft.hidden ? showEnvValues(draft.text, draft.hidden) : draft.text;
  return { ...draft, showEnv, ...(showEnv ? { text, hidden: undefined } : hideEnvValues(text)) };
}

/** Throws what is wrong with the draft. */
export function appOf(draft: Draft): App {
  if (draft.mode === "form") return applyFields(draft.base, draft.fields);
  return parseApp(draft.hidden ? showEnvValues(draft.text, draft.hidden) : draft.text, draft.base);
}
