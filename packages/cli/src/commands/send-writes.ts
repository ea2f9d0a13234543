import { Code } from "@connectrpc/connect";
import { type Api, AppChangedError, hasCode, isStopped, keyOf, urlOf } from "@flyte-apps/client";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { App } from "@flyte-apps/shared/api";
import { safeLine } from "../terminal-text.ts";
import type { ClientFlags, WaitFlags } from "./flags.ts";
import { isData, jsonOf, oneOrList, printData } from "./output.ts";
import { showRollout } from "./rollout.ts";
import { fail, labelled, note, print } from "./terminal.ts";

/** One write, which returns the stored app and a sentence on what it did. */
export interface Write {
  id: AppName;
  send(): Promise<{ app: App; news: string }>;
}

/** These concern one app. Any other error would meet the next app too. */
const REFUSALS = [Code.InvalidArgument, Code.FailedPrecondition, Code.NotFound, Code.PermissionDenied];

/** Sends every write before it waits for any, so that the apps roll out side by side. */
export async function sendWrites(api: Api, flags: ClientFlags & Partial<WaitFlags>, writes: Write[]): Promise<void> {
  const stored: App[] = [];
  for (const { id, send } of writes) {
    try {
      const { app, news } = await send();
      note(news);
      stored.push(app);
    } catch (error) {
      if (!(error instanceof AppChangedError || hasCode(error, ...REFUSALS))) throw error;
      fail(error.rawMessage.includes(appKey(id)) ? error.rawMessage : labelled(appKey(id), error.rawMessage));
    }
  }

  const deadline = flags.timeout ? AbortSignal.timeout(flags.timeout) : new AbortController().signal;
  const results: App[] = [];
  for (const sent of stored) {
    const waits = flags.wait && !isStopped(sent);
    if (waits && stored.length > 1) note(`Waiting for ${keyOf(sent)}.`);
    const rollout = waits ? await showRollout(api, sent, deadline) : undefined;
    const app = rollout?.app ?? sent;
    results.push(app);
    const hasUrl = rollout ? rollout.ending === "ready" : !isStopped(app);
    if (!hasUrl || isData(flags.output)) continue;
    if (!app.status?.ingress?.publicUrl) note("It has no public URL. Inside the cluster it answers at:");
    print([safeLine(urlOf(app))]);
  }
  if (isData(flags.output) && results.length > 0)
    printData(flags.output, oneOrList(results.map(jsonOf), writes.length));
}

export function stoppedRemark(app: App): string {
  return isStopped(app) ? ` It is stopped; to run it: flyte-apps start ${keyOf(app)}` : "";
}
