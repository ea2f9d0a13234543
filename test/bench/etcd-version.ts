import { execFileSync } from "node:child_process";
import { ensureTools } from "../support/tools.ts";

export async function etcdVersion(): Promise<string> {
  return /Version: (\S+)/.exec(execFileSync((await ensureTools()).etcd, ["--version"], { encoding: "utf8" }))[1];
}

/** With an older etcd, the API server answers a consistent list by decoding the whole collection. */
export function allowsListsFromCache(version: string): boolean {
  const least = version.startsWith("3.4.") ? "3.4.31" : "3.5.13";
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
