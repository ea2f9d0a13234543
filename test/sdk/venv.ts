import { execFile } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const VENV = join(import.meta.dirname, "../../.cache/sdk-venv");
const WANTED = join(import.meta.dirname, "requirements.txt");
const INSTALLED = join(VENV, "requirements.txt");

/** The folder of `python` and `flyte`, installed anew whenever requirements.txt has changed. */
export async function ensureVenv(): Promise<string> {
  const bin = join(VENV, "bin");
  const isCurrent = existsSync(INSTALLED) && readFileSync(INSTALLED).equals(readFileSync(WANTED));
  if (isCurrent && existsSync(join(bin, "python"))) return bin;
  const run = promisify(execFile);
  await run("python3", ["-m", "venv", "--clear", VENV]);
  await run(join(bin, "pip"), ["install", "--quiet", "--disable-pip-version-check", "--requirement", WANTED]);
  // Last, so that an install which broke off is done again.
  copyFileSync(WANTED, INSTALLED);
  return bin;
}
