import { type AppName, appKey, quote, SetupError } from "@flyte-apps/shared";
import type { App } from "@flyte-apps/shared/api";
import { readAppFiles } from "../app-file.ts";
import { type Api, ifNotFound } from "./api.ts";
import { type AppFlags, appFromFlags, hasAppFlags } from "./app-flags.ts";
import { idOf, isStopped, keyOf, versionOf } from "./app-words.ts";
import { apply, stoppedRemark } from "./apply.ts";
import { dryRun } from "./dry-run.ts";
import { appsNamed, fullId, resolveId } from "./find-apps.ts";
import type { ClientFlags, EnvFlags, WaitFlags } from "./flags.ts";
import { note } from "./terminal.ts";

interface DeployFlags extends ClientFlags, WaitFlags, EnvFlags, AppFlags {
  dryRun?: boolean;
  reason?: string;
}

const DEFAULT_PROJECT = "default";
const DEFAULT_DOMAIN = "development";

export async function deploy(api: Api, given: DeployFlags, operands: string[]): Promise<void> {
  const { targets, command } = splitAtDashes(operands);
  const flags = { ...given, command };
  const apps = hasAppFlags(flags) ? [await fromFlags(api, flags, targets)] : await fromFiles(flags, targets);
  if (flags.dryRun) return dryRun(api, flags, apps);
  const writes = apps.map((app) => ({ id: idOf(app), send: () => send(api, app, flags.reason) }));
  await apply(api, flags, writes);
}

/** Commander does not tell the operands after `--`, the app's command, from those before. */
function splitAtDashes(operands: string[]): { targets: string[]; command?: string[] } {
  const dashes = process.argv.indexOf("--");
  const command = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  if (command.length === 0 || command.length >= operands.length) return { targets: operands };
  return { targets: operands.slice(0, -command.length), command };
}

async function fromFiles(flags: DeployFlags, paths: string[]): Promise<App[]> {
  const apps = await readAppFiles(paths, flags);
  for (const part of ["project", "domain"] as const) {
    // The environment is only a default, but a typed flag that the file overruled would be a surprise.
    const typed = flags[part] === process.env[`FLYTE_APPS_${part.toUpperCase()}`] ? undefined : flags[part];
    const other = apps.find((app) => typed && typed !== idOf(app)[part]);
    if (other) throw new SetupError(`the file names ${keyOf(other)}, but --${part} says ${typed}`);
  }
  return apps;
}

async function fromFlags(api: Api, flags: DeployFlags, [name = "", extra]: string[]): Promise<App> {
  if (name === "-" || /\.(ya?ml|json)$/i.test(name))
    throw new SetupError("app flags such as --image and --env go with an app's name, not with files");
  if (extra !== undefined)
    throw new SetupError(`app flags go with one app's name; if ${quote(extra)} is its command, put -- before it`);
  const scope = flags.image
    ? { project: flags.project || DEFAULT_PROJECT, domain: flags.domain || DEFAULT_DOMAIN }
    : flags;
  const id = await resolveId(api, scope, name);
  const current = await api.get(id).catch(ifNotFound);
  if (!current && !fullId(name, flags)) await mentionNamesake(api, flags, id);
  return appFromFlags(id, current, flags);
}

async function mentionNamesake(api: Api, flags: DeployFlags, id: AppName): Promise<void> {
  const [other] = await appsNamed(api, flags, id.name);
  if (other) note(`${appKey(id)} is a new app. To change ${keyOf(other)}, give that full name.`, "yellow");
}

/** Only Update carries a reason, and the revision that flags were applied to. Only Create can make a stopped app. */
async function send(api: Api, wanted: App, reason: string | undefined) {
  const before = await api.get(idOf(wanted)).catch(ifNotFound);
  const updates = before ? reason || versionOf(wanted) > 0n : reason && !isStopped(wanted);
  const response = await (updates ? api.apps.update({ app: wanted, reason }) : api.apps.create({ app: wanted }));
  const app = response.app as App;
  return { app, news: newsOf(before, app) + stoppedRemark(app) };
}

function newsOf(before: App | undefined, app: App): string {
  const key = keyOf(app);
  if (!before) return `Created ${key}.`;
  if (versionOf(app) !== versionOf(before)) return `Updated ${key} to version ${versionOf(app)}.`;
  if (isStopped(app) !== isStopped(before)) return `${isStopped(app) ? "Stopped" : "Starting"} ${key}.`;
  return `${key} is unchanged, at version ${versionOf(app)}.`;
}
