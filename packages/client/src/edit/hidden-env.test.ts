import { expect, test } from "vitest";
import { hideEnvValues, showEnvValues } from "./hidden-env.ts";

const TYPED = `# Why this app exists
spec:
  pod:
    containers:
      - env:
          - { name: A, value: hush-1 }   # as before
          - name: B
            value: |
              hush-2
          # between
          - name: C
            valueFrom: { secretKeyRef: { key: c } }
      - env: { A: "hush, 3", D: '007' }
`;

test("hiding and showing change only the values, also after a variable is renamed", () => {
  const { text, hidden } = hideEnvValues(TYPED);
  expect(text).not.toMatch(/hush|007/);
  expect(text).toContain("{ A: <hidden A 2>, D: <hidden D> }");
  expect(showEnvValues(text.replace("name: A", "name: NEW"), hidden)).toBe(
    TYPED.replace("name: A", "name: NEW")
      .replace(/\|\s+hush-2/, '"hush-2\\n"')
      .replace("'007'", '"007"'),
  );
});

test("a placeholder from elsewhere is refused", () => {
  expect(() => showEnvValues("env: {A: <hidden Z>}", hideEnvValues(TYPED).hidden)).toThrow(
    "The variable A has no earlier value for <hidden Z>",
  );
});
