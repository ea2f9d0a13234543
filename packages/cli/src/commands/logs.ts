import {
  type Api,
  dateOf,
  followLogs,
  ifNotFound,
  isStopped,
  type LogLine,
  type LogPosition,
  type LogSource,
  positionAfter,
  readBacklog,
  withoutTerminalCodes,
} from "@flyte-apps/client";
import { appKey } from "@flyte-apps/shared";
import { statusOf } from "@flyte-apps/shared/api";
import { safeLine } from "../terminal-text.ts";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { formatEvent, isData } from "./output.ts";
import { connectionNews, note, print, styled, untilOutputCloses } from "./terminal.ts";

interface LogsFlags extends ClientFlags {
  follow?: boolean;
  tail?: number;
  replica?: string;
  timestamps?: boolean;
  prefix?: boolean;
}

export async function logs(api: Api, flags: LogsFlags, name: string): Promise<void> {
  const source = { appId: await resolveId(api, flags, name), replica: flags.replica };
  const app = await api.get(source.appId);
  const key = appKey(source.appId);
  const outputClosed = untilOutputCloses();
  if (flags.follow && flags.tail === undefined) return follow(api, source, new Map(), flags, outputClosed);
  // An app may have no replicas, but one that was asked for by name must exist.
  const backlog = await readBacklog(api, source).catch(source.replica === undefined ? ifNotFound : undefined);
  printLines(backlog?.slice(Math.max(0, backlog.length - (flags.tail ?? Infinity))) ?? [], flags);
  if (flags.follow) return follow(api, source, positionAfter(backlog ?? []), flags, outputClosed);
  if (!backlog) note(`${key} has no replicas, and so no logs. Its status is ${statusOf(app)}.`);
  if (backlog?.length === 0) note(`${key} has printed nothing.`);
}

/** Waits while the app has no replica, and ends once no more lines can come. */
async function follow(api: Api, source: LogSource, position: LogPosition, flags: LogsFlags, signal: AbortSignal) {
  const key = appKey(source.appId);
  const tellOfConnection = connectionNews(note);
  let wasIdle = false;
  for await (const event of followLogs(api, source, position, signal)) {
    tellOfConnection(event);
    if (event.type === "lines") printLines(event.lines, flags);
    if (event.type === "idle") {
      if (!event.app || isStopped(event.app)) return note(`${key} is ${event.app ? "stopped" : "deleted"}.`);
      if (!wasIdle) note(`${key} has no replicas now; waiting for one.`);
    }
    wasIdle = event.type === "idle";
  }
  if (!signal.aborted) note(`The replica ${source.replica} is gone.`);
}

export function plainText({ text }: LogLine): string {
  return safeLine(withoutTerminalCodes(text));
}

function printLines(lines: LogLine[], flags: LogsFlags): void {
  for (const { replica, text, isNotice } of lines) if (isNotice) note(`${replica}: ${text}`);
  print(lines.filter(({ isNotice }) => !isNotice).map((line) => formatLine(line, flags)));
}

function formatLine(line: LogLine, { output, timestamps, prefix }: LogsFlags): string {
  const time = dateOf(line).toISOString();
  if (isData(output)) return formatEvent(output, { time, replica: line.replica, message: line.text });
  const labels = [timestamps && time, prefix && line.replica].flatMap((label) => label || []);
  return [...labels.map((label) => styled("dim", safeLine(label))), plainText(line)].join(" ");
}
