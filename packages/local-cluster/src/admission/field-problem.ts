/** One thing that Knative's webhook has against an object. */
export interface FieldProblem {
  message: string;
  paths?: string[];
  details?: string;
}

export function mustNotSet(path: string): FieldProblem {
  return { message: "must not set the field(s)", paths: [path] };
}

export function missingField(path: string): FieldProblem {
  return { message: "missing field(s)", paths: [path] };
}

export function invalidValue(value: unknown, path: string, details?: string): FieldProblem {
  return { message: `invalid value: ${value}`, paths: [path], details };
}

export function outOfBounds(value: unknown, least: number | string, most: number | string, path: string): FieldProblem {
  return { message: `expected ${least} <= ${value} <= ${most}`, paths: [path] };
}

/** As Knative prints them: sorted, and with the paths of equal messages on one line. */
export function describeProblems(problems: FieldProblem[]): string {
  return [...Map.groupBy(problems, ({ message, details }) => `${message}\n${details}`).values()]
    .map((group) => {
      const { message, details } = group[0] ?? {};
      const paths = group.flatMap(({ paths = [] }) => paths).sort();
      return `${message}: ${paths.join(", ")}${details ? `\n${details}` : ""}`;
    })
    .sort()
    .join("\n");
}
