import { styleText } from "node:util";
import { safeText } from "../terminal-text.ts";

export type Style = Parameters<typeof styleText>[0];

const readerLeft = new AbortController();

/** Aborts when nobody reads standard output any more, as after `| head`. */
export const outputClosed = readerLeft.signal;

/** Streams end on `outputClosed`. A deploy goes on, so that its exit code still tells the truth. */
export function tolerateClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
      if (stream === process.stdout) readerLeft.abort();
    });
  }
}

/** Writes results. The caller has made the lines safe, since they may hold its own colours. */
export function print(lines: string[]): void {
  if (lines.length > 0 && !outputClosed.aborted) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Tells the person, on standard error. Any text is safe here. */
export function note(text: string, style: Style = []): void {
  process.stderr.write(`${styleText(style, safeText(text), { stream: process.stderr })}\n`);
}

export function fail(message: string): void {
  note(`error: ${message}`, "red");
  process.exitCode = 1;
}

export function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}
