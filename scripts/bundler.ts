import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { loadAssets } from "../packages/console/src/assets.ts";
import { licenseNotices } from "./license-notices.ts";

export const ROOT = join(import.meta.dirname, "..");

const ENTRIES = {
  "flyte-apps": "entries/bin.ts",
  cli: "main.ts",
  "control-plane": "entries/control-plane.ts",
  "data-plane": "entries/data-plane.ts",
};

export type BundleName = keyof typeof ENTRIES;

export const PLANES = ["control-plane", "data-plane"] as const;

/** Writes `<name>.mjs` for each name, and their dependencies' licences. Returns the source files in each bundle. */
export async function bundle(names: readonly BundleName[], outdir = join(ROOT, "dist")) {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: Object.fromEntries(names.map((name) => [name, `packages/cli/src/${ENTRIES[name]}`])),
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node24",
    // Names stay, for stack traces. `keepNames` would restore them at run time, on every closure that a call makes.
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    metafile: true,
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __requireFrom}from"node:module";const require=__requireFrom(import.meta.url);',
    },
    plugins: [builtConsole(await loadAssets())],
  });
  writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), licenseNotices(ROOT, Object.keys(metafile.inputs)));
  const sourcesOf = (name: BundleName) =>
    Object.entries(metafile.outputs).flatMap(([path, { inputs }]) =>
      path.endsWith(`/${name}.mjs`) ? Object.keys(inputs) : [],
    );
  return Object.fromEntries(names.map((name) => [name, sourcesOf(name)]));
}

/** Puts the console's finished files in place of the module that builds them. */
function builtConsole(assets: object): Plugin {
  const contents = `export async function loadAssets() { return ${JSON.stringify(assets)}; }`;
  return {
    name: "built-console",
    setup: ({ onLoad }) => onLoad({ filter: /packages[\\/]console[\\/]src[\\/]assets\.ts$/ }, () => ({ contents })),
  };
}
