import { Code } from "@connectrpc/connect";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { App } from "@flyte-apps/shared/api";
import { safeLine } from "../terminal-text.ts";
import { type Api, hasCode } from "./api.ts";
import { isStopped, keyOf, urlOf } from "./app-words.ts";
import type { ClientFlags, WaitFlags } from "./flags.ts";
import { appJson, isData, oneOrList, printData } from "./output.ts";
import { awaitRollout } from "./rollout.ts";
import { fail, note, print } from "./terminal.ts";

/** One write, which returns the stored app and a sentence on what it did. */
export interface Write {
  id: AppName;
  send(): Promise<{ app: App; news: string }>;
}

/** These concern one app. Any other error would meet the next app too. */
const REFUSALS = [Code.InvalidArgument, Code.FailedPrecondition, Code.NotFound, Code.PermissionDenied];

/** Sends every write before it waits for any, so that the apps roll out side by side. */
export async function apply(api: Api, flags: ClientFlags & Partial<WaitFlags>, writes: Write[]): Promise<void> {
  const stored: App[] = [];
  for (const { id, send } of writes) {
    try {
      const { app, news } = await send();
      note(news);
      stored.push(app);
    } catch (error) {
      if (!hasCode(error, ...REFUSALS)) throw error;
      fail(error.rawMessage.includes(appKey(id)) ? error.rawMessage : `${appKey(id)}: ${error.rawMessage}`);
    }
  }

  const deadline = flags.timeout ? AbortSignal.timeout(flags.timeout) : new AbortController().signal;
  const results: App[] = [];
  for (const sent of stored) {
    const waits = flags.wait && !isStopped(sent);
    if (waits && stored.length > 1) note(`Waiting for ${keyOf(sent)}.`);
    const { app, isReady } = waits ? await awaitRollout(api, sent, deadline) : { app: sent, isReady: !isStopped(sent) };
    results.push(app);
    if (!isReady || isData(flags.output)) continue;
    if (!app.status?.ingress?.publicUrl) note("It has no public URL. Inside the cluster it answers at:");
    print([safeLine(urlOf(app))]);
  }
  if (isData(flags.output) && results.length > 0)
    printData(flags.output, oneOrList(results.map(appJson), writes.length));
}

export function stoppedRemark(app: App): string {
  return isStopped(app) ? ` It is stopped; to run it: flyte-apps start ${keyOf(app)}` : "";
}
