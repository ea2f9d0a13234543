import { Code, ConnectError } from "@connectrpc/connect";
import type { Path } from "@flyte-apps/kube/pod-schema";
import { invalid, quote } from "@flyte-apps/shared";

const MAX_LINES = 20;
const MAX_LINE_LENGTH = 600;
/** gRPC sends the message percent-encoded in a trailer, and clients commonly take 8 KiB of trailers. */
const MAX_ENCODED_LENGTH = 6000;

/** Gathers a spec's mistakes, so that its author hears of all of them at once. */
export class Mistakes {
  readonly #lines = new Map<string, string>();
  #encodedLength = 0;

  get count(): number {
    return this.#lines.size;
  }

  /** Throws what has been gathered once no more fits, which also bounds the work spent on a hopeless spec. */
  add(field: string, problem: string, value?: string): void {
    // A second complaint about a field, about a part of it or about what holds it mostly follows from the first.
    if (this.#lines.keys().some((known) => isWithin(field, known) || isWithin(known, field))) return;
    const line = invalid(field, problem, value).rawMessage.slice(0, MAX_LINE_LENGTH).toWellFormed();
    this.#encodedLength += encodeURIComponent(`${line}\n`).length;
    if (this.count === MAX_LINES || this.#encodedLength > MAX_ENCODED_LENGTH) {
      throw this.#error("There are more mistakes than these.");
    }
    this.#lines.set(field, line);
  }

  throwIfAny(): void {
    if (this.count > 0) throw this.#error();
  }

  /** For a mistake that leaves nothing else to check. */
  fail(field: string, problem: string): never {
    this.add(field, problem);
    throw this.#error();
  }

  #error(...ending: string[]): ConnectError {
    return new ConnectError([...this.#lines.values(), ...ending].join("\n"), Code.InvalidArgument);
  }
}

function isWithin(field: string, outer: string): boolean {
  return field === outer || field.startsWith(`${outer}.`) || field.startsWith(`${outer}[`);
}

/** The name of what lies at `path` inside `field`. Keys are users' text, so all but plain words are quoted. */
export function fieldAt(field: string, path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^\w{1,80}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return field + steps.join("");
}
