import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { toJson } from "@bufbuild/protobuf";
import {
  type Api,
  type SecretName,
  scopeOf,
  setSecret,
  WHEN_APPS_MISS_A_SECRET,
  WHEN_APPS_SEE_A_SECRET,
} from "@flyte-apps/client";
import { appKey, messageOf, SetupError } from "@flyte-apps/shared";
import { SecretUseSchema } from "@flyte-apps/shared/api";
import { host } from "../host.ts";
import { ago } from "./cells.ts";
import { describeScope } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { isData, printData } from "./output.ts";
import { heading, printTable } from "./table.ts";
import { ask, isConfirmed, note } from "./terminal.ts";

interface SecretFlags extends ClientFlags {
  scope: "project" | "domain" | "all";
  fromFile?: string;
  yes?: boolean;
}

const ONE_LINE_AND_ITS_END = /^([^\r\n]*)\r?\n$/;

export async function set(api: Api, flags: SecretFlags, name: string): Promise<void> {
  const id = secretNamed(name, flags);
  const bytes = await (flags.fromFile === undefined ? typedOrPiped(id) : fileContent(flags.fromFile));
  if (bytes.length === 0) throw new SetupError("the value is empty, so nothing was set");
  const value = isUtf8(bytes)
    ? { case: "stringValue" as const, value: bytes.toString() }
    : { case: "binaryValue" as const, value: bytes };
  note(`${await setSecret(api, id, value)} ${describe(id)}.\n${WHEN_APPS_SEE_A_SECRET}`);
  const users = await usersOf(api, id);
  if (users.length > 0) note(`To restart those that use it: flyte-apps restart ${users.join(" ")}`);
}

export async function list(api: Api, flags: ClientFlags): Promise<void> {
  const reaches = (own = "", asked = "") => !own || !asked || own === asked;
  const uses = (await api.admin.listSecretUses({})).secrets.filter(
    ({ secret }) => reaches(secret?.id?.project, flags.project) && reaches(secret?.id?.domain, flags.domain),
  );
  if (isData(flags.output)) {
    const json = uses.map((use) => toJson(SecretUseSchema, use));
    return printData(flags.output, json);
  }
  if (uses.length === 0) return note(`No secrets${describeScope(flags)}.`);
  const rows = uses.map(({ secret, apps }) => [
    secret?.id?.name ?? "",
    secret?.id ? scopeOf(secret.id) : "",
    ago(secret?.secretMetadata?.createdTime),
    apps.map(appKey).join(", ") || "-",
  ]);
  printTable([heading("SECRET", "SCOPE", "CREATED", "USED BY"), ...rows]);
}

export async function remove(api: Api, flags: SecretFlags, name: string): Promise<void> {
  const id = secretNamed(name, flags);
  const users = await usersOf(api, id);
  const usedBy = users.length > 0 ? `, which is used by ${users.join(", ")}` : "";
  if (!(await isConfirmed(`Delete ${describe(id)}${usedBy}?`, flags))) throw new SetupError("nothing was deleted");
  await api.secrets.deleteSecret({ id });
  note(`Deleted ${describe(id)}${usedBy}.`);
  if (usedBy) note(WHEN_APPS_MISS_A_SECRET, "yellow");
}

/** A wider scope must be asked for, so that a forgotten flag cannot hand a secret to other projects. */
function secretNamed(name: string, { scope, project = "", domain = "", typedScope }: SecretFlags): SecretName {
  const id = { project: scope === "project" ? project : "", domain: scope === "all" ? "" : domain, name };
  for (const part of ["project", "domain"] as const)
    if (typedScope[part] && !id[part]) throw new SetupError(`--scope ${scope} does not take --${part}`);
  if (scope === "project" && !(project && domain))
    throw new SetupError("give --project and --domain, or for a wider secret, --scope domain or --scope all");
  if (scope === "domain" && !domain) throw new SetupError("--scope domain needs --domain");
  return id;
}

function describe(id: SecretName): string {
  return `the secret ${id.name} for ${scopeOf(id)}`;
}

async function usersOf(api: Api, id: SecretName): Promise<string[]> {
  const { secrets } = await api.admin.listSecretUses({});
  return secrets.find(({ secret }) => secret?.id && appKey(secret.id) === appKey(id))?.apps.map(appKey) ?? [];
}

async function typedOrPiped(id: SecretName): Promise<Buffer> {
  const { stdin } = host();
  if (stdin.isTTY) return Buffer.from(await ask(`Value of ${id.name} (not shown): `, { hidden: true }));
  const bytes = await buffer(stdin);
  // `echo` adds a line end, which would break a token.
  return isUtf8(bytes) ? Buffer.from(bytes.toString().replace(ONE_LINE_AND_ITS_END, "$1")) : bytes;
}

async function fileContent(path: string): Promise<Buffer> {
  const bytes = await readFile(path).catch((error) => {
    throw new SetupError(`${path}: ${messageOf(error)}`);
  });
  if (isUtf8(bytes) && ONE_LINE_AND_ITS_END.test(bytes.toString()))
    note(`The line end in ${path} is part of the value. To drop it, give the file as standard input.`, "yellow");
  return bytes;
}
