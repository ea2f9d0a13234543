import { type Api, describeRollback, isStopped, rollBackApp, setRunning, versionOf } from "@flyte-apps/client";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { App } from "@flyte-apps/shared/api";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags, WaitFlags } from "./flags.ts";
import { sendWrites, stoppedRemark, type Write } from "./send-writes.ts";

type Flags = ClientFlags & Partial<WaitFlags> & { reason?: string };

export function stop(api: Api, flags: Flags, names: string[]): Promise<void> {
  return changeEach(api, flags, names, async (id, before) => ({
    app: await setRunning(api, id, false),
    news: isStopped(before) ? `${appKey(id)} is stopped already.` : `Stopped ${appKey(id)}.`,
  }));
}

export function start(api: Api, flags: Flags, names: string[]): Promise<void> {
  return changeEach(api, flags, names, async (id, before) => ({
    app: await setRunning(api, id, true),
    news: isStopped(before) ? `Starting ${appKey(id)}.` : `${appKey(id)} is started already.`,
  }));
}

export function restart(api: Api, flags: Flags, names: string[]): Promise<void> {
  return changeEach(api, flags, names, async (appId) => ({
    app: (await api.admin.restart({ appId })).app as App,
    news: `Restarting ${appKey(appId)}.`,
  }));
}

export function rollback(api: Api, flags: Flags, name: string, revision?: bigint): Promise<void> {
  return changeEach(api, flags, [name], async (appId, before) => {
    const target = revision ?? versionOf(before) - 1n;
    const outcome = await rollBackApp(api, appId, target, { reason: flags.reason });
    return { app: outcome.app, news: describeRollback(appKey(appId), target, outcome) + stoppedRemark(outcome.app) };
  });
}

/** Finds every app first, so that one mistyped name changes nothing. */
async function changeEach(
  api: Api,
  flags: Flags,
  names: string[],
  send: (id: AppName, before: App) => ReturnType<Write["send"]>,
): Promise<void> {
  const writes = new Map<string, Write>();
  for (const name of names) {
    const id = await resolveId(api, flags, name);
    const before = await api.get(id);
    writes.set(appKey(id), { id, send: () => send(id, before) });
  }
  await sendWrites(api, flags, [...writes.values()]);
}
