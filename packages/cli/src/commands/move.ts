import { setTimeout as sleep } from "node:timers/promises";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { type Api, hasCode, idOf } from "@flyte-apps/client";
import { type AppName, appKey, SetupError } from "@flyte-apps/shared";
import { type Move, Move_Phase as Phase } from "@flyte-apps/shared/api";
import { listApps, resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { note, print } from "./terminal.ts";

interface MoveFlags extends ClientFlags {
  all?: boolean;
  dryRun?: boolean;
  leaveBehind?: boolean;
  wait: boolean;
  timeout: number;
}

const LONGEST_PATIENCE_MS = 86_400_000;
const POLL_MS = 500;
/** Apps move a few at a time, roughly in the order in which they were asked to. */
const POLLED_AT_ONCE = 20;

export async function move(api: Api, flags: MoveFlags, names: string[]): Promise<void> {
  if (Boolean(flags.all) === names.length > 0) throw new SetupError("name the apps to move, or give --all");
  const ids = flags.all
    ? (await listApps(api, flags)).map(idOf)
    : await Promise.all(names.map((name) => resolveId(api, flags, name)));
  const due: AppName[] = [];
  for (const id of ids) {
    const { move } = await api.tenants.getMove({ appId: id });
    if (move && !hasMoved(move)) due.push(id);
    if (move && (!hasMoved(move) || !flags.all)) print(describe(id, move));
  }
  if (due.length === 0) return note("Nothing has to move.");
  if (flags.dryRun) return;

  const started: AppName[] = [];
  for (const id of due) if (await start(api, id, flags)) started.push(id);
  const stayed = due.length - (flags.wait ? await follow(api, started) : started.length);
  if (stayed > 0) throw new ConnectError(`${stayed} of ${due.length} did not move`, Code.FailedPrecondition);
}

function hasMoved({ phase }: Move): boolean {
  return phase === Phase.DRAINING || phase === Phase.DONE;
}

function describe(id: AppName, move: Move): string[] {
  if (hasMoved(move)) return [`${appKey(id)} is in ${move.to} already.`];
  const obstacle = move.phase === Phase.DUE && move.cause ? [`  in the way: ${move.cause}`] : [];
  const leftBehind = move.leftBehind.map((what) => `  left behind: ${what}`);
  return [`${appKey(id)}: from ${move.from} to ${move.to}`, ...leftBehind, ...obstacle];
}

/** One app that cannot move does not hold the others back. */
async function start(api: Api, appId: AppName, { leaveBehind, timeout }: MoveFlags): Promise<boolean> {
  try {
    await api.tenants.moveApp({ appId, leaveBehind, patience: durationFromMs(timeout || LONGEST_PATIENCE_MS) });
    return true;
  } catch (error) {
    if (!hasCode(error, Code.FailedPrecondition, Code.PermissionDenied, Code.NotFound)) throw error;
    note(`${appKey(appId)} stays: ${ConnectError.from(error).rawMessage}`);
    return false;
  }
}

/** Gives the number of apps that moved. The server ends every move, so this needs no deadline of its own. */
async function follow(api: Api, ids: AppName[]): Promise<number> {
  const pending = new Set(ids);
  let moved = 0;
  while (pending.size > 0) {
    await sleep(POLL_MS);
    for (const id of [...pending].slice(0, POLLED_AT_ONCE)) {
      const move = await lookAt(api, id);
      if (!move || move.phase === Phase.COPYING) continue;
      pending.delete(id);
      if (hasMoved(move)) moved++;
      note(hasMoved(move) ? `Moved ${appKey(id)} to ${move.to}.` : `${appKey(id)} stays. ${move.cause}`);
    }
  }
  return moved;
}

/** A move goes on through a restart of the server. */
async function lookAt(api: Api, appId: AppName): Promise<Move | undefined> {
  try {
    return (await api.tenants.getMove({ appId })).move;
  } catch (error) {
    if (hasCode(error, Code.Unavailable)) return undefined;
    throw error;
  }
}
