import { Button, Masked } from "../ui/button.tsx";
import { Field } from "../ui/field.tsx";
import { Card } from "../ui/layout.tsx";
import type { EnvRow, Fields, TextField } from "./form-fields.ts";

interface Props {
  fields: Fields;
  isNew: boolean;
  isPod: boolean;
  showEnv: boolean;
  onChange: (change: Partial<Fields>) => void;
}

export function AppForm({ fields, isNew, isPod, showEnv, onChange }: Props) {
  const bind = (name: TextField) => ({ value: fields[name], onChange: (value: string) => onChange({ [name]: value }) });
  const identity = { required: true, readOnly: !isNew };
  return (
    <>
      <Card title="App">
        <div class="fields">
          <Field label="Name" placeholder="hello" {...identity} {...bind("name")} />
          <Field label="Project" placeholder="demo" {...identity} {...bind("project")} />
          <Field label="Domain" placeholder="dev" {...identity} {...bind("domain")} />
        </div>
        <div class="fields">
          <Field label="Description" {...bind("description")} />
        </div>
      </Card>
      <Card title="Container">
        {isPod ? (
          <p class="muted padded">This app is a whole pod. Edit its containers as YAML.</p>
        ) : (
          <>
            <div class="fields">
              <Field label="Image" placeholder="ghcr.io/acme/hello:1.0" required {...bind("image")} />
            </div>
            <div class="fields">
              <Field
                label="Command"
                kind="code"
                hint="Quoted as in a shell. Empty runs the image's own."
                {...bind("command")}
              />
              <Field label="Arguments" kind="code" {...bind("args")} />
            </div>
            <div class="fields">
              <Field label="Port" placeholder="8080" {...bind("port")} />
              <Field label="CPU request" placeholder="500m" {...bind("cpu")} />
              <Field label="Memory request" placeholder="512Mi" {...bind("memory")} />
            </div>
          </>
        )}
      </Card>
      {!isPod && <Environment rows={fields.env} showEnv={showEnv} onChange={(env) => onChange({ env })} />}
      <Card title="Scaling and access">
        <div class="fields">
          <Field label="Min replicas" placeholder="0" hint="0 scales to zero when idle." {...bind("min")} />
          <Field label="Max replicas" placeholder="0" hint="0 sets no limit." {...bind("max")} />
          <label class="check">
            <input
              type="checkbox"
              checked={fields.private}
              onChange={(event) => onChange({ private: event.currentTarget.checked })}
            />
            Private to the cluster
          </label>
        </div>
      </Card>
    </>
  );
}

function Environment({
  rows,
  showEnv,
  onChange,
}: {
  rows: EnvRow[];
  showEnv: boolean;
  onChange: (rows: EnvRow[]) => void;
}) {
  const add = (
    <Button icon="plus" look="small" onClick={() => onChange([...rows, { key: "", value: "", typed: true }])}>
      Add a variable
    </Button>
  );
  return (
    <Card title="Environment" tools={add}>
      {rows.length === 0 && <p class="muted padded">No variables.</p>}
      {rows.map((row, at) => {
        const edit = (change: Partial<EnvRow>) => onChange(rows.with(at, { ...row, ...change }));
        return (
          <div key={at} class="fields variable">
            <input
              type="text"
              class="mono"
              aria-label={`Variable ${at + 1}`}
              placeholder="NAME"
              required
              value={row.key}
              onInput={(event) => edit({ key: event.currentTarget.value })}
            />
            {showEnv || row.typed ? (
              <textarea
                rows={1}
                aria-label={`Value ${at + 1}`}
                placeholder="value"
                spellcheck={false}
                value={row.value}
                onInput={(event) => edit({ value: event.currentTarget.value })}
              />
            ) : (
              <Masked />
            )}
            <Button
              icon="close"
              look="quiet"
              aria-label={`Remove variable ${at + 1}`}
              onClick={() => onChange(rows.toSpliced(at, 1))}
            />
          </div>
        );
      })}
    </Card>
  );
}
