import { AppForm } from "./app-form.tsx";
import type { Draft } from "./draft.ts";

const EXAMPLE = `metadata:
  id: { project: demo, domain: dev, name: hello }
spec:
  container:
    image: ghcr.io/acme/hello:1.0`;

interface Props {
  draft: Draft;
  isNew: boolean;
  onShowEnv: (shown: boolean) => void;
  onEdit: (edit: (draft: Draft) => Draft) => void;
}

export function DraftEditor({ draft, isNew, onShowEnv, onEdit }: Props) {
  if (draft.mode === "form")
    return (
      <AppForm
        fields={draft.fields}
        isNew={isNew}
        isPod={draft.base.spec?.appPayload.case === "pod"}
        showEnv={draft.showEnv}
        onShowEnv={onShowEnv}
        onChange={(change) =>
          onEdit((now) => (now.mode === "form" ? { ...now, fields: { ...now.fields, ...change } } : now))
        }
      />
    );
  return (
    <div class="field">
      <textarea
        class="editor"
        aria-label="App as YAML or JSON"
        placeholder={EXAMPLE}
        spellcheck={false}
        required
        value={draft.text}
        onInput={({ currentTarget: { value } }) => onEdit(() => ({ ...draft, text: value }))}
      />
      <small>{"One App, as YAML or JSON. An env value left as <hidden NAME> keeps what it had."}</small>
    </div>
  );
}
