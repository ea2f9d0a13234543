import { once } from "node:events";
import { get } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../scripts/bundler.ts";
import { outputOf } from "../support/run-to-end.ts";
import { launchDev, scratchFolder } from "../support/servers.ts";

const INSTALL_TIMEOUT_MS = 600_000;

/** A user's shell: nothing of this checkout on its PATH, and none of the variables that pnpm gives scripts. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(config_user_agent|execpath|lifecycle|package)/.test(name)),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(ROOT))
    .join(delimiter),
};

async function installAndRunExample(source: string) {
  const prefix = scratchFolder();
  await outputOf("npm", ["install", "--global", "--install-links", "--prefix", prefix, source], { cwd: prefix, env });
  const dev = await launchDev({
    entry: join(prefix, "bin/flyte-apps"),
    args: [join(prefix, "lib/node_modules/flyte-apps/examples/hello.yaml")],
    env: { PATH: dirname(process.execPath) },
  });
  try {
    await vi.waitFor(() => expect(dev.output()).toContain("App demo/dev/hello"), { timeout: 60_000 });
    const target = { host: "127.0.0.1", port: dev.gatewayPort, headers: { host: "hello-demo-dev.localhost" } };
    const greeting = async () => text((await once(get(target), "response"))[0]);
    await expect.poll(greeting, { timeout: 60_000 }).toBe("Hello from flyte-apps\n");
    expect(await (await fetch(dev.url)).text()).toContain("assets/console.js");
  } finally {
    await dev.stop();
  }
}

test("installed from the tarball, dev runs the example", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const tarball = join(scratchFolder(), "flyte-apps.tgz");
  await outputOf("npx", ["-y", manifest.packageManager, "pack", "--out", tarball], { cwd: ROOT, env });
  await installAndRunExample(tarball);
});

async function gitUrl() {
  const clone = scratchFolder();
  await outputOf("git", ["clone", "--quiet", ROOT, clone]);
  return `git+file://${clone}`;
}

test("installed from a git URL, dev runs the example", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  await installAndRunExample(await gitUrl());
});

test("a global install from git that npm would leave broken names the flag that it needs", async () => {
  const prefix = scratchFolder();
  const install = outputOf("npm", ["install", "--global", "--prefix", prefix, await gitUrl()], { cwd: prefix, env });
  await expect(install).rejects.toThrow("needs one more flag");
});
