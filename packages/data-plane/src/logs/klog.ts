import { formatNanos, parseNanos } from "@flyte-apps/shared";
import type { Line } from "./log-lines.ts";

// klog and Abseil begin a line like `E0102 15:04:05.000000 7 main.go:12] `. The collector takes such a line apart, and
// files it under the time that it names.

const HEADER = /^[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d{6}) +\S+ [^\]]+\] ./;
const LEVELS = ["INFO", "WARNING", "ERROR", "FATAL"];
const MAX_DELAY_NS = 2_000_000_000n;

/** Gives a live line the time that its kept copy has, so that the two are known to be one. */
export function withKlogTime(line: Line): Line {
  const [, month, day, clock] = HEADER.exec(line.text) ?? [];
  const time = clock ? parseNanos(`${formatNanos(line.time).slice(0, 4)}-${month}-${day}T${clock}Z`) : undefined;
  return time !== undefined && time <= line.time && line.time - time < MAX_DELAY_NS ? { ...line, time } : line;
}

/** The collector gives it to each of klog's lines. */
export const KLOG_FIELD = "thread_id";

/** The line that the collector made these fields from, if it was one of klog's. */
export function klogText(time: bigint, message: string, fields: Record<string, string>): string | undefined {
  const { level = "", [KLOG_FIELD]: thread, source_line: source, ...pairs } = fields;
  if (!LEVELS.includes(level) || !thread || !source) return undefined;
  const stamp = formatNanos(time).slice(5, 26).replace("-", "").replace("T", " ");
  const named = Object.entries(pairs).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const content = named.length > 0 ? [JSON.stringify(message), ...named].join(" ") : message;
  return `${level[0]}${stamp} ${thread} ${source}] ${content}`;
}
