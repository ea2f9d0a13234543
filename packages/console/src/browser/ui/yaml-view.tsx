const KEY = /^( *(?:- )?)([\w./-]+:)(?= |$)/;

export function YamlView({ text }: { text: string }) {
  const lines = text.split("\n").map((line) => {
    const [matched = "", indent, key] = KEY.exec(line) ?? [];
    return [indent, key && <span class="key">{key}</span>, line.slice(matched.length), "\n"];
  });
  return <pre class="yaml">{lines.slice(0, -1)}</pre>;
}
