import { host } from "../host.ts";
import { safeLine } from "../terminal-text.ts";
import { note } from "./terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Shows steps on standard error: a line for each, and at a terminal a spinner on the current one. */
export class Progress {
  readonly #stderr = host().stderr;
  readonly #startedAt = performance.now();
  readonly #spinner: NodeJS.Timeout | undefined;
  #step = "";
  #frame = 0;

  constructor() {
    if (this.#stderr.isTTY && process.env.TERM !== "dumb") this.#spinner = setInterval(() => this.#draw(), FRAME_MS);
  }

  get elapsed(): string {
    return `${((performance.now() - this.#startedAt) / 1000).toFixed(1)}s`;
  }

  step(text: string): void {
    if (text === this.#step) return;
    if (this.#spinner) this.#keepStep();
    else note(`  ${text}`);
    this.#step = text;
  }

  end(): void {
    if (!this.#spinner) return;
    clearInterval(this.#spinner);
    this.#keepStep();
  }

  #keepStep(): void {
    this.#rewrite("");
    if (this.#step) note(`  ${this.#step}`, "dim");
  }

  #draw(): void {
    const frame = FRAMES[this.#frame++ % FRAMES.length];
    // A line that wraps could not be rewritten.
    const room = (this.#stderr.columns || 80) - this.elapsed.length - 6;
    this.#rewrite(`${frame} ${safeLine(this.#step).slice(0, Math.max(0, room))} (${this.elapsed})`);
  }

  #rewrite(line: string): void {
    this.#stderr.cursorTo(0);
    this.#stderr.write(line);
    this.#stderr.clearLine(1);
  }
}
