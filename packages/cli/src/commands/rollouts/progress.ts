import { clearScreenDown, cursorTo, moveCursor } from "node:readline";
import { host } from "../../host.ts";
import { safeLine } from "../../terminal-text.ts";
import { note } from "../terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
/** A log gets a step's changing details this often, and once more at its end. */
const LOG_DETAILS_MS = 10_000;

/** Shows steps on standard error: a line for each, and at a terminal a spinner and live details on the current one. */
export class Progress {
  readonly #stderr = host().stderr;
  readonly #startedAt = performance.now();
  readonly #spinner: NodeJS.Timeout | undefined;
  #step = "";
  #details: string[] = [];
  #remark: string | undefined;
  #logged = { details: "", at: 0 };
  #frame = 0;
  #linesBelow = 0;

  constructor() {
    if (this.#stderr.isTTY && process.env.TERM !== "dumb") this.#spinner = setInterval(() => this.#draw(), FRAME_MS);
  }

  get elapsed(): string {
    return `${((performance.now() - this.#startedAt) / 1000).toFixed(1)}s`;
  }

  /** Begins a step, or brings the current one's details up to date. The `remark` shows only beside the spinner. */
  step(text: string, details: string[] = [], remark?: string): void {
    const isNew = text !== this.#step;
    if (isNew) this.#keepStep();
    [this.#step, this.#details, this.#remark] = [text, details, remark];
    if (this.#spinner) return;
    if (isNew) {
      note(`  ${text}`);
      this.#logged = { details: "", at: performance.now() };
    }
    if (performance.now() - this.#logged.at >= LOG_DETAILS_MS) this.#logDetails();
  }

  end(): void {
    clearInterval(this.#spinner);
    this.#keepStep();
  }

  #keepStep(): void {
    if (this.#spinner) this.#rewrite([]);
    if (this.#spinner && this.#step) note(`  ${this.#step}`, "dim");
    this.#logDetails();
  }

  #logDetails(): void {
    const details = this.#details.map((line) => `    ${line}`).join("\n");
    if (details && (this.#spinner || details !== this.#logged.details)) note(details, "dim");
    this.#logged = { details, at: performance.now() };
  }

  #draw(): void {
    const frame = FRAMES[this.#frame++ % FRAMES.length];
    // A line that the terminal wraps could not be rewritten.
    const columns = Math.max(this.#stderr.columns || 80, 20);
    const step = safeLine([this.#step, this.#remark ?? []].flat().join(", "));
    const pieces = new RegExp(`\\S.{0,${columns - 7}}(?= |$)|\\S{1,${columns - 6}}`, "g");
    const details = this.#details.flatMap((line) => safeLine(line).match(pieces) ?? []);
    this.#rewrite([
      `${frame} ${step.slice(0, columns - this.elapsed.length - 6)} (${this.elapsed})`,
      ...details.map((line) => `    ${line}`),
    ]);
  }

  #rewrite(lines: string[]): void {
    moveCursor(this.#stderr, 0, -this.#linesBelow);
    cursorTo(this.#stderr, 0);
    clearScreenDown(this.#stderr);
    this.#stderr.write(lines.join("\n"));
    this.#linesBelow = Math.max(0, lines.length - 1);
  }
}
