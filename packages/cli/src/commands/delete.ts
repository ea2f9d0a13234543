import { createInterface } from "node:readline/promises";
import { Code } from "@connectrpc/connect";
import { type AppName, appKey, SetupError } from "@flyte-apps/shared";
import { type Api, hasCode } from "./api.ts";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { note } from "./terminal.ts";

type DeleteFlags = ClientFlags & { yes?: boolean; ignoreNotFound?: boolean };

export async function deleteApps(api: Api, flags: DeleteFlags, names: string[]): Promise<void> {
  const ids: AppName[] = [];
  for (const name of names) {
    try {
      const id = await resolveId(api, flags, name);
      // Delete succeeds on a missing app, which would hide a mistyped name. A damaged app can still be deleted.
      await api.get(id).catch((error) => {
        if (!hasCode(error, Code.FailedPrecondition, Code.DataLoss, Code.Internal)) throw error;
      });
      ids.push(id);
    } catch (error) {
      if (!flags.ignoreNotFound || !hasCode(error, Code.NotFound)) throw error;
    }
  }
  if (ids.length > 0 && !flags.yes && process.stdin.isTTY) await confirm(ids);
  for (const appId of ids) {
    await api.apps.delete({ appId });
    note(`Deleted ${appKey(appId)}.`);
  }
}

async function confirm(ids: AppName[]): Promise<void> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const question = `Delete ${ids.map(appKey).join(", ")}, with all history? [y/N] `;
  // Ctrl+C and Ctrl+D reject.
  const answer = await prompt.question(question).catch(() => "");
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new SetupError("nothing was deleted");
}
