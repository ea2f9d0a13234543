import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: { url: text, token: text, gateway: text, image: text },
  allowPositionals: true,
});
if (!values.url) {
  console.error("usage: pnpm conformance --url URL [--token TOKEN] [--gateway HOST:PORT] [--image IMAGE] [TEST_NAME]");
  process.exit(2);
}
const env = { ...process.env, CONFORMANCE_TARGET: JSON.stringify({ ...values, url: values.url.replace(/\/$/, "") }) };
const only = positionals.flatMap((name) => ["--testNamePattern", name]);
process.exit(
  spawnSync("vitest", ["run", "--project", "remote", "--reporter", "verbose", ...only], { env, stdio: "inherit" })
    .status ?? 1,
);
