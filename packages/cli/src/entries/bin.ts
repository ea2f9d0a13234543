#!/usr/bin/env node
// The installed command. It is a file of its own because an old Node.js fails on the bundle before running any of it.
import manifest from "../../../../package.json" with { type: "json" };

const needed = manifest.engines.node.replace(">=", "");

if (process.versions.node.localeCompare(needed, "en", { numeric: true }) < 0) {
  console.error(`error: flyte-apps needs Node.js ${needed} or later, and this is ${process.version}.`);
  console.error(`Upgrade it, or borrow one: npx -y -p node@${Number.parseInt(needed, 10)} -- flyte-apps ...`);
  process.exit(1);
}
await import(new URL("cli.mjs", import.meta.url).href);
