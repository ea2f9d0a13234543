import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const PACKAGES = join(import.meta.dirname, "../../packages");

/** What each package may import. docs/architecture.md shows the same. */
const BELOW = {
  shared: [],
  client: ["shared"],
  server: ["shared"],
  kube: ["shared", "server"],
  console: ["shared", "client", "server"],
  "local-cluster": ["shared", "server", "kube"],
  "data-plane": ["shared", "server", "kube"],
  "control-plane": ["shared", "server", "console"],
  cli: ["shared", "client", "server", "kube", "local-cluster", "data-plane", "control-plane"],
};

const IMPORTS = globSync("*/src/**/*.{ts,tsx}", { cwd: PACKAGES })
  .filter((file) => !/\.test\.ts$|\/fixtures\//.test(file))
  .flatMap((file) =>
    Array.from(
      readFileSync(join(PACKAGES, file), "utf8").matchAll(/(?:from |import |import\()"([^"\s]+)"/g),
      ([, target]) => ({
        file,
        target: target.startsWith(".") ? join(dirname(file), target) : target,
        isRelative: target.startsWith("."),
      }),
    ),
  );

const packageOf = (path) => path.replace("@flyte-apps/", "").split("/")[0];
const describe = ({ file, target }) => `${file} imports ${target}`;

test("the table names every package, and only ones above itself", () => {
  const names = Object.keys(BELOW);
  expect(names).toEqual(expect.arrayContaining([...new Set(IMPORTS.map(({ file }) => packageOf(file)))]));
  for (const [at, name] of names.entries()) expect(names.slice(0, at)).toEqual(expect.arrayContaining(BELOW[name]));
});

test("imports between packages point down, and go through their entry points", () => {
  const wrong = IMPORTS.filter(({ file, target, isRelative }) =>
    isRelative
      ? packageOf(target) !== packageOf(file) && target !== "../package.json"
      : target.startsWith("@flyte-apps/") && !BELOW[packageOf(file)].includes(packageOf(target)),
  );
  expect(wrong.map(describe)).toEqual([]);
});

test("what runs in a browser imports nothing of Node.js or the server", () => {
  const wrong = IMPORTS.filter(
    ({ file, target }) =>
      /^(shared|client|console\/src\/browser)\//.test(file) && /^node:|^@flyte-apps\/server|connect-node/.test(target),
  );
  expect(wrong.map(describe)).toEqual([]);
});

test("the data plane's model imports none of the folders that do I/O", () => {
  const wrong = IMPORTS.filter(
    ({ file, target }) =>
      file.startsWith("data-plane/src/model/") && /^data-plane\/src\/(?!model\/|config\.ts)/.test(target),
  );
  expect(wrong.map(describe)).toEqual([]);
});

test("no folder imports one that imports it", () => {
  // An import counts between the two entries of the deepest folder that holds both of its ends.
  const edges = new Map<string, Set<string>>();
  for (const { file, target } of IMPORTS.filter(({ isRelative }) => isRelative)) {
    const [from, to] = [file.split("/"), target.split("/")];
    const depth = from.findIndex((part, at) => part !== to[at]) + 1;
    const entry = from.slice(0, depth).join("/");
    edges.set(entry, (edges.get(entry) ?? new Set()).add(to.slice(0, depth).join("/")));
  }
  const cycles: string[] = [];
  const cleared = new Set<string>();
  function visit(entry: string, path: string[]) {
    if (path.includes(entry)) return void cycles.push([...path.slice(path.indexOf(entry)), entry].join(" > "));
    if (cleared.has(entry)) return;
    for (const next of edges.get(entry) ?? []) visit(next, [...path, entry]);
    cleared.add(entry);
  }
  for (const entry of edges.keys()) visit(entry, []);
  expect(edges.size).toBeGreaterThan(100);
  expect(cycles).toEqual([]);
});
