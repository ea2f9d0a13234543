import { styleText } from "node:util";
import { Code } from "@connectrpc/connect";
import { appKey } from "@flyte-apps/shared";
import { safeLine } from "../terminal-text.ts";
import { type Api, hasCode, ifNotFound } from "./api.ts";
import { isStopped, statusOf } from "./app-words.ts";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { type Line, type LogSource, linesOf, readBacklog, SeenLines, tailLogs } from "./log-lines.ts";
import { formatEvent, isData } from "./output.ts";
import { pause, reconnecting } from "./reconnect.ts";
import { note, outputClosed, print } from "./terminal.ts";

interface LogsFlags extends ClientFlags {
  follow?: boolean;
  tail?: number;
  replica?: string;
  timestamps?: boolean;
  prefix?: boolean;
}

const REPLICA_POLL_MS = 1000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the escape that begins a colour
const COLOUR = /\u001b\[[\d;]*m/g;

export async function logs(api: Api, flags: LogsFlags, name: string): Promise<void> {
  const source = { appId: await resolveId(api, flags, name), replica: flags.replica };
  const app = await api.get(source.appId);
  const key = appKey(source.appId);
  const seen = new SeenLines();
  if (!flags.follow || flags.tail !== undefined) {
    const backlog = await readBacklog(api, source).catch((error) => {
      if (!meansNoReplicas(error, source)) throw error;
    });
    seen.add(backlog ?? []);
    printLines(backlog?.slice(Math.max(0, backlog.length - (flags.tail ?? Infinity))) ?? [], flags);
    if (!flags.follow) {
      if (!backlog) note(`${key} has no replicas, and so no logs. Its status is ${statusOf(app)}.`);
      if (backlog?.length === 0) note(`${key} has printed nothing.`);
      return;
    }
  }
  const open = (options: { signal: AbortSignal }) => newLines(api, source, seen, options);
  for await (const lines of reconnecting(open, outputClosed, note)) printLines(lines, flags);
}

/** Waits while the app has no replica, and ends once no more lines can come. */
async function* newLines(api: Api, source: LogSource, seen: SeenLines, options: { signal: AbortSignal }) {
  const key = appKey(source.appId);
  for (let round = 0; !options.signal.aborted; round++) {
    const isNew = seen.isNewFromNow();
    try {
      for await (const response of tailLogs(api, source, options)) {
        const lines = linesOf(response).filter(isNew);
        seen.add(lines);
        yield lines;
      }
    } catch (error) {
      if (!meansNoReplicas(error, source)) throw error;
    }
    if (source.replica !== undefined) return note(`The replica ${source.replica} is gone.`);
    const app = await api.get(source.appId).catch(ifNotFound);
    if (!app || isStopped(app)) return note(`${key} is ${app ? "stopped" : "deleted"}.`);
    if (round === 0) note(`${key} has no replicas now; waiting for one.`);
    await pause(REPLICA_POLL_MS, options.signal);
  }
}

function meansNoReplicas(error: unknown, { replica }: LogSource): boolean {
  return replica === undefined && hasCode(error, Code.NotFound);
}

/** Colours are common in logs and say nothing once escaped, so they are dropped. */
export function plainText({ text }: Line): string {
  return safeLine(text.replace(COLOUR, ""));
}

function printLines(lines: Line[], flags: LogsFlags): void {
  for (const { replica, text, isNotice } of lines) if (isNotice) note(`${replica}: ${text}`);
  print(lines.filter(({ isNotice }) => !isNotice).map((line) => formatLine(line, flags)));
}

function formatLine(line: Line, { output, timestamps, prefix }: LogsFlags): string {
  const time = new Date(Number(line.time / 1_000_000n)).toISOString();
  if (isData(output)) return formatEvent(output, { time, replica: line.replica, message: line.text });
  const labels = [timestamps && time, prefix && line.replica].flatMap((label) => label || []);
  return [...labels.map((label) => styleText("dim", safeLine(label))), plainText(line)].join(" ");
}
