// `npm install <git URL>` runs only this script, on the user's Node.js and with none of the workspace's packages.
// pnpm runs it after every install, where there is nothing to do: it packs through `prepack`.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";

// Such an install would report success, and leave only a link to a clone that npm then deletes.
const globalCopy = `${process.env.npm_config_global_prefix}/lib/node_modules/flyte-apps`;
if (/git-clone\w+$/.test(process.cwd()) && existsSync(globalCopy) && realpathSync(globalCopy) === process.cwd()) {
  console.error("error: a global install from git needs one more flag: npm install --global --install-links URL");
  process.exit(1);
}

if (!process.env.npm_config_user_agent?.startsWith("pnpm/")) {
  const { packageManager } = JSON.parse(readFileSync("package.json", "utf8"));
  // Without these, the nested npx would take on the outer command's --global and name npm as pnpm's caller.
  const { npm_config_global, npm_config_user_agent, ...inherited } = process.env;
  // CI lets pnpm replace the node_modules that npm made without asking.
  const env = { ...inherited, CI: "true" };
  const pnpm = (...args) => execFileSync("npx", ["-y", packageManager, ...args], { env, stdio: "inherit" });
  pnpm("install", "--frozen-lockfile");
  pnpm("run", "bundle");
}
