import { type AppName, appKey } from "@flyte-apps/shared";
import { type App, Spec_DesiredState } from "@flyte-apps/shared/api";
import type { Api } from "./api.ts";
import { isStopped, versionOf } from "./app-words.ts";
import { apply, stoppedRemark, type Write } from "./apply.ts";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags, WaitFlags } from "./flags.ts";

type Flags = ClientFlags & Partial<WaitFlags> & { reason?: string };

export function stop(api: Api, flags: Flags, names: string[]): Promise<void> {
  return change(api, flags, names, async (id, before) => ({
    app: await setState(api, id, Spec_DesiredState.STOPPED),
    news: isStopped(before) ? `${appKey(id)} is stopped already.` : `Stopped ${appKey(id)}.`,
  }));
}

export function start(api: Api, flags: Flags, names: string[]): Promise<void> {
  return change(api, flags, names, async (id, before) => ({
    app: await setState(api, id, Spec_DesiredState.ACTIVE),
    news: isStopped(before) ? `Starting ${appKey(id)}.` : `${appKey(id)} is started already.`,
  }));
}

export function restart(api: Api, flags: Flags, names: string[]): Promise<void> {
  return change(api, flags, names, async (appId) => ({
    app: (await api.admin.restart({ appId })).app as App,
    news: `Restarting ${appKey(appId)}.`,
  }));
}

export function rollback(api: Api, flags: Flags, name: string, revision?: bigint): Promise<void> {
  return change(api, flags, [name], async (appId, before) => {
    const app = (await api.admin.rollback({ appId, revision, reason: flags.reason })).app as App;
    const target = `version ${revision ?? versionOf(before) - 1n}`;
    const news =
      versionOf(app) === versionOf(before)
        ? `${appKey(appId)} is unchanged, as it already matches ${target}.`
        : `Rolling ${appKey(appId)} back to ${target}, as version ${versionOf(app)}.`;
    return { app, news: news + stoppedRemark(app) };
  });
}

/** Finds every app first, so that one mistyped name changes nothing. */
async function change(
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
  await apply(api, flags, [...writes.values()]);
}

/** Sends no spec, so it cannot undo a change that someone makes at the same time. */
async function setState(api: Api, id: AppName, desiredState: Spec_DesiredState): Promise<App> {
  return (await api.apps.update({ app: { metadata: { id }, spec: { desiredState } } })).app as App;
}
