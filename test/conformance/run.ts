import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: { url: text, token: text, gateway: text, image: text, "no-gate": { type: "boolean" } },
  allowPositionals: true,
});
if (!values.url) {
  console.error(
    "usage: pnpm conformance --url URL [--token TOKEN] [--no-gate] [--gateway [https://]HOST:PORT] [--image IMAGE] [TEST_NAME]",
  );
  process.exit(2);
}
const { token = process.env.FLYTE_APPS_TOKEN, gateway, image } = values;
// The gate cannot be on where the API takes no tokens.
const isGated = Boolean(token) && !values["no-gate"];
const target = { url: values.url.replace(/\/$/, ""), token, isGated, gateway: gateway?.replace(/\/$/, ""), image };
const env = { ...process.env, CONFORMANCE_TARGET: JSON.stringify(target) };
const only = positionals.flatMap((name) => ["--testNamePattern", name]);
process.exit(
  spawnSync("vitest", ["run", "--project", "remote", "--reporter", "verbose", ...only], { env, stdio: "inherit" })
    .status ?? 1,
);
