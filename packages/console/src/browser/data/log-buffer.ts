import type { LogLine } from "@flyte-apps/shared/api";

export const MAX_LINES = 2000;
export const MAX_CHARACTERS = 1_000_000;
export const MAX_LINE_LENGTH = 10_000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's colour and cursor codes.
const TERMINAL_CODES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

export interface Line {
  serial: number;
  replica: string;
  /** Nanoseconds since 1970, or 0. */
  time: bigint;
  text: string;
}

/** The newest lines of an app, bounded in number and in size. */
export class LogBuffer {
  readonly lines: Line[] = [];
  dropped = 0;
  #characters = 0;
  #heldUntil = new Map<string, bigint>();

  /** Call before each connection, whose backlog repeats lines that are here already. */
  resume(): void {
    this.#heldUntil = new Map(this.lines.filter(({ time }) => time).map(({ replica, time }) => [replica, time]));
  }

  add(replica: string, { timestamp, message }: Pick<LogLine, "timestamp" | "message">): void {
    const time = timestamp ? timestamp.seconds * 1_000_000_000n + BigInt(timestamp.nanos) : 0n;
    if (time && time <= (this.#heldUntil.get(replica) ?? 0n)) return;
    const plain = message.replace(TERMINAL_CODES, "");
    const excess = plain.length - MAX_LINE_LENGTH;
    // A slice would keep the whole string alive, so it is copied.
    const text =
      excess > 0 ? structuredClone(`${plain.slice(0, MAX_LINE_LENGTH)}… (${excess} more characters)`) : plain;
    this.lines.push({ serial: this.dropped + this.lines.length, replica, time, text });
    this.#characters += text.length;
    while (this.lines.length > MAX_LINES || this.#characters > MAX_CHARACTERS) {
      this.#characters -= this.lines.shift()?.text.length ?? 0;
      this.dropped++;
    }
  }
}
