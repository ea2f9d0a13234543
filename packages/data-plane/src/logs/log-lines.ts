export interface Line {
  replica: string;
  /** Nanoseconds since 1970. */
  time: bigint;
  text: string;
  /** Our words about the stream, not the app's output. */
  isNotice?: boolean;
}

/** Longer lines come in pieces, so that output without line breaks cannot pile up. */
const MAX_LINE_LENGTH = 64 * 1024;
const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) ?/;

/** What a line costs to hold, roughly in bytes. */
export function weightOf(line: Line): number {
  return line.text.length + 100;
}

export function byTime(a: Line, b: Line): number {
  return Number(a.time - b.time);
}

/** Splits Kubernetes' timestamped text into lines, one array for each chunk. */
export async function* parseLines(replica: string, chunks: AsyncIterable<string>): AsyncGenerator<Line[]> {
  let partial = "";
  let continuedTime: bigint | undefined;

  function* toLines(raw: string, isWhole: boolean): Generator<Line> {
    const stamp = continuedTime === undefined ? STAMP.exec(raw) : null;
    const time = stamp ? nanoseconds(stamp) : continuedTime;
    continuedTime = isWhole ? undefined : time;
    // The kubelet reports some of its own troubles as unstamped text.
    if (time === undefined) return;
    const text = raw.slice(stamp?.[0].length).replace(/\r$/, "");
    for (let at = 0; at === 0 || at < text.length; at += MAX_LINE_LENGTH) {
      yield { replica, time, text: text.slice(at, at + MAX_LINE_LENGTH).toWellFormed() };
    }
  }

  for await (const chunk of chunks) {
    const whole = (partial + chunk).split("\n");
    partial = whole.pop() ?? "";
    const lines = whole.flatMap((raw) => [...toLines(raw, true)]);
    if (partial.length > MAX_LINE_LENGTH) {
      lines.push(...toLines(partial, false));
      partial = "";
    }
    yield lines;
  }
  if (partial) yield [...toLines(partial, true)];
}

function nanoseconds([, seconds, fraction = "", zone]: RegExpExecArray): bigint {
  return BigInt(Date.parse(`${seconds}${zone}`) || 0) * 1_000_000n + BigInt(fraction.padEnd(9, "0"));
}
