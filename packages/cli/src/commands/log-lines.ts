import type { AppName } from "@flyte-apps/shared";
import { LogLineOriginator, type TailLogsResponse } from "@flyte-apps/shared/api";
import type { Api } from "./api.ts";

export interface Line {
  replica: string;
  /** Nanoseconds since 1970. */
  time: bigint;
  text: string;
  /** The server's words about the stream, not the app's output. */
  isNotice: boolean;
}

export interface LogSource {
  appId: AppName;
  replica?: string;
}

export function tailLogs(api: Api, { appId, replica }: LogSource, options: { signal: AbortSignal }) {
  const target =
    replica === undefined
      ? { case: "appId" as const, value: appId }
      : { case: "replicaId" as const, value: { appId, name: replica } };
  return api.logs.tailLogs({ target }, options);
}

export function linesOf({ resp }: TailLogsResponse): Line[] {
  if (resp.case !== "batches") return [];
  return resp.value.logs.flatMap(({ replicaId, structuredLines }) =>
    structuredLines.map(({ timestamp, message, originator }) => ({
      replica: replicaId?.name ?? "",
      time: (timestamp?.seconds ?? 0n) * 1_000_000_000n + BigInt(timestamp?.nanos ?? 0),
      text: message,
      isNotice: originator === LogLineOriginator.SYSTEM,
    })),
  );
}

/** The lines written so far. An empty batch marks their end. */
export async function readBacklog(api: Api, source: LogSource): Promise<Line[]> {
  const done = new AbortController();
  const lines: Line[] = [];
  for await (const response of tailLogs(api, source, done)) {
    if (response.resp.case === "batches" && response.resp.value.logs.length === 0) break;
    lines.push(...linesOf(response));
  }
  done.abort();
  return lines;
}

/** The server moves a line by a nanosecond to keep times rising, and may move it otherwise the next time. */
const NUDGE_NS = 1000n;

/** Every new stream begins with the backlog again. This knows how far each replica was printed. */
export class SeenLines {
  readonly #latest = new Map<string, bigint>();

  add(lines: Line[]): void {
    for (const { replica, time, isNotice } of lines) if (!isNotice) this.#latest.set(replica, time);
  }

  /** A test for the lines of a stream that opens now. */
  isNewFromNow(): (line: Line) => boolean {
    const latest = new Map(this.#latest);
    return ({ replica, time }) => {
      const seenUpTo = latest.get(replica);
      return seenUpTo === undefined || time > seenUpTo + NUDGE_NS;
    };
  }
}
