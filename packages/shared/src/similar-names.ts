/** Makes snake_case, camelCase, kebab-case and upper case the same. */
export function fold(name: string): string {
  return name.replace(/[_-]/g, "").toLowerCase();
}

/** What to offer someone who typed a name that is not among these. */
export function suggestion(typed: string, names: string[]): string {
  const near = nearestName(typed, names);
  return near ? `did you mean ${near}?` : `use one of ${names.join(", ")}`;
}

/** The name that `typed` is most likely a slip for, if any is close. */
export function nearestName(typed: string, names: string[]): string | undefined {
  const near = names
    .map((name) => ({ name, edits: editDistance(fold(typed).slice(0, 64), fold(name)) }))
    .filter(({ name, edits }) => edits <= Math.max(2, name.length / 4) && edits < name.length - 1)
    .sort((a, b) => a.edits - b.edits);
  return near[0]?.name;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (above[column] ?? 0) + (from[line] === to[column] ? 0 : 1);
      row.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    above = row;
  }
  return above[to.length] ?? 0;
}
