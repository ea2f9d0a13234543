import { expect, test } from "vitest";
import { appWith } from "../../fixtures/apps.ts";
import { diffContent } from "./diff.ts";

const withPod = (podSpec) => appWith({ pod: { podSpec } });

test("a long key over many leaves is cut in each path, and what lies under env stays sensitive", () => {
  const leaves = Object.fromEntries(Array.from({ length: 6000 }, (_, at) => [`k${at}`, 1]));
  const long = withPod({ ["x".repeat(50_000)]: { env: leaves } });
  const { changes, omittedChanges } = diffContent(withPod({ a: 1 }), long, 100_000);
  expect(changes[0]).toMatchObject({ path: `spec.pod.podSpec.${"x".repeat(255)}....env.k0`, sensitive: true });
  expect(changes.map(({ path }) => path).join("").length).toBeLessThan(100_000);
  expect(changes.length + omittedChanges).toBe(6001);
});

test.for([
  [{ a: [] }, { a: [{ name: "n", b: 1 }] }, ["a: [] > ", "a[n].b:  > 1"]],
  [{ a: { b: ["x"] } }, { a: { b: ["x"], c: null } }, ["a.c:  > null"]],
  [{ a: { b: 1 } }, { a: "text" }, ['a:  > "text"', "a.b: 1 > "]],
])("%j to %j", ([before, after, expected]) => {
  const { changes } = diffContent(withPod(before), withPod(after), 1000);
  expect(changes.map((it) => `${it.path.replace("spec.pod.podSpec.", "")}: ${it.before} > ${it.after}`)).toEqual(
    expected,
  );
});
