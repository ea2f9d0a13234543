import { hideEnvValues } from "@flyte-apps/client";

const KEY = /^( *(?:- )?)([\w./-]+:)(?= |$)/;

/** Shows the YAML of an App or a KService. */
export function YamlView({ text, showEnv }: { text: string; showEnv: boolean }) {
  const lines = (showEnv ? text : hideEnvValues(text).text).split("\n").map((line) => {
    const [matched = "", indent, key] = KEY.exec(line) ?? [];
    return [indent, key && <span class="key">{key}</span>, line.slice(matched.length), "\n"];
  });
  return <pre class="yaml">{lines.slice(0, -1)}</pre>;
}
