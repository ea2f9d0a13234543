import { toJson } from "@bufbuild/protobuf";
import type { Api } from "@flyte-apps/client";
import { type AppName, appKey, checkId, quote, SetupError } from "@flyte-apps/shared";
import { IdentifierSchema } from "@flyte-apps/shared/api";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { isData, printData } from "./output.ts";
import { note, print } from "./terminal.ts";

export async function callers(api: Api, flags: ClientFlags & { add?: string[]; remove?: string[] }, name: string) {
  const add = (flags.add ?? []).map((text) => parseCaller(text, "--add"));
  const remove = (flags.remove ?? []).map((text) => parseCaller(text, "--remove"));
  const appId = await resolveId(api, flags, name);
  const { callers, url } = await (add.length + remove.length > 0
    ? api.tenants.changeCallers({ appId, add, remove })
    : api.tenants.getCallers({ appId }));
  if (isData(flags.output))
    return printData(flags.output, { url, callers: callers.map((id) => toJson(IdentifierSchema, id)) });
  const siblings = `Apps in ${appId.project}/${appId.domain}`;
  if (!url) note("Apps here do not call each other through the gateway, so a list of callers has no effect.");
  else if (callers.length === 0) note(`${siblings} can call ${appKey(appId)} at ${url}. No other app can.`);
  else note(`${siblings} can call ${appKey(appId)} at ${url}, and so can these:`);
  if (callers.length > 0) print(callers.map(appKey));
}

/** A name alone is never looked up, as the app is another tenant's. */
function parseCaller(text: string, flag: string): AppName {
  const [project = "", domain = "", name, ...more] = text.split("/");
  if (name === undefined || more.length > 0)
    throw new SetupError(`${flag} takes project/domain/name, not ${quote(text)}`);
  return checkId({ project, domain, name }, flag);
}
