import { create } from "@bufbuild/protobuf";
import { type App, AppSchema, appKey } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { admin } from "../data/api.ts";
import { idOf } from "../data/app-facts.ts";
import { appYaml } from "../data/app-yaml.ts";
import { HIDDEN } from "../data/env-values.ts";
import { appHref } from "../data/route.ts";
import { useAction } from "../data/use-task.ts";
import { Button, RevealButton } from "../ui/button.tsx";
import { Crumbs, PageTitle } from "../ui/layout.tsx";
import { Problem } from "../ui/notices.tsx";
import { AppForm } from "./app-form.tsx";
import { applyFields, type Fields, fieldsOf } from "./form-fields.ts";
import { parseApp } from "./parse-app.ts";
import { type Review, ReviewDialog } from "./review-dialog.tsx";

type Mode = "form" | "yaml";

/** What is being typed, and the app that it was made from, which holds all that the editor does not show. */
type Draft = { base: App; showEnv: boolean } & ({ mode: "form"; fields: Fields } | { mode: "yaml"; text: string });

function draftOf(base: App, mode: Mode, showEnv: boolean): Draft {
  return mode === "form"
    ? { base, showEnv, mode, fields: fieldsOf(base) }
    : { base, showEnv, mode, text: appYaml(base, showEnv) };
}

const PLACEHOLDER = `metadata:
  id: { project: demo, domain: dev, name: hello }
spec:
  container:
    image: ghcr.io/acme/hello:1.0`;

export function DeployPage({ existing }: { existing?: App }) {
  const [original] = useState(existing);
  const [draft, setDraft] = useState(() => draftOf(original ?? create(AppSchema), "form", false));
  const [review, setReview] = useState<Review>();
  const { busy, error, run } = useAction();
  const id = original && idOf(original);

  function read(): App {
    const app = draft.mode === "form" ? applyFields(draft.base, draft.fields) : parseApp(draft.text, draft.base);
    if (id && appKey(idOf(app)) !== appKey(id))
      throw new Error("metadata.id: cannot be changed; deploy a new app instead");
    return app;
  }

  function show(mode: Mode, showEnv: boolean) {
    void run(() => {
      const next = draftOf(read(), mode, showEnv);
      setDraft(next.mode === "yaml" && next.text.trim() === "{}" ? { ...next, text: "" } : next);
    });
  }

  function submit(event: Event) {
    event.preventDefault();
    void run(async () => {
      const app = { ...read(), status: undefined };
      setReview({ app, plan: await admin.plan({ app }) });
    });
  }

  return (
    <div class="stack narrow">
      <Crumbs trail={id && [[appKey(id), appHref(id)]]} />
      <div class="row">
        <PageTitle>{id ? `Edit ${id.name}` : "Deploy an app"}</PageTitle>
        <span class="grow" />
        {draft.mode === "yaml" && <RevealButton shown={draft.showEnv} onChange={(shown) => show("yaml", shown)} />}
        <fieldset class="segments" aria-label="Editor">
          {(["form", "yaml"] as const).map((mode) => (
            <button
              key={mode}
              type="button"
              aria-pressed={mode === draft.mode}
              onClick={() => mode !== draft.mode && show(mode, draft.showEnv)}
            >
              {mode === "form" ? "Form" : "YAML"}
            </button>
          ))}
        </fieldset>
      </div>
      <form class="stack" onSubmit={submit}>
        {draft.mode === "form" ? (
          <AppForm
            fields={draft.fields}
            isNew={!id}
            isPod={draft.base.spec?.appPayload.case === "pod"}
            showEnv={draft.showEnv}
            onShowEnv={(showEnv) => setDraft({ ...draft, showEnv })}
            onChange={(change) =>
              setDraft((now) => (now.mode === "form" ? { ...now, fields: { ...now.fields, ...change } } : now))
            }
          />
        ) : (
          <div class="field">
            <textarea
              class="editor"
              aria-label="App as YAML or JSON"
              placeholder={PLACEHOLDER}
              spellcheck={false}
              required
              value={draft.text}
              onInput={(event) => setDraft({ ...draft, text: event.currentTarget.value })}
            />
            <small>One App, as YAML or JSON. An env value left as {HIDDEN} keeps what it had.</small>
          </div>
        )}
        <div class="stack form-end">
          <Problem error={error} />
          <footer class="row">
            <span class="muted grow">Nothing changes until you confirm the plan.</span>
            <a class="button" href={id ? appHref(id) : "#/"}>
              Cancel
            </a>
            <Button type="submit" look="primary" aria-busy={busy}>
              Review the plan
            </Button>
          </footer>
        </div>
      </form>
      {review && (
        <ReviewDialog {...review} basedOn={original?.metadata?.revision} onClose={() => setReview(undefined)} />
      )}
    </div>
  );
}
