import { type LogLine, withoutTerminalCodes } from "@flyte-apps/client";

export const MAX_LINES = 2000;
export const MAX_CHARACTERS = 1_000_000;
export const MAX_LINE_LENGTH = 10_000;

export interface Line extends LogLine {
  serial: number;
}

/** The newest lines of an app, bounded in number and in size. */
export class LogBuffer {
  readonly lines: Line[] = [];
  dropped = 0;
  #characters = 0;

  add(line: LogLine): void {
    const plain = withoutTerminalCodes(line.text);
    const excess = plain.length - MAX_LINE_LENGTH;
    // A slice would keep the whole string alive, so it is copied.
    const text =
      excess > 0 ? structuredClone(`${plain.slice(0, MAX_LINE_LENGTH)}… (${excess} more characters)`) : plain;
    this.lines.push({ ...line, text, serial: this.dropped + this.lines.length });
    this.#characters += text.length;
    while (this.lines.length > MAX_LINES || this.#characters > MAX_CHARACTERS) {
      this.#characters -= this.lines.shift()?.text.length ?? 0;
      this.dropped++;
    }
  }
}
