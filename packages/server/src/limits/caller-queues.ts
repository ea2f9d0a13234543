import { setImmediate as nextLoop } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";
import { afterArrivals } from "../http/arrivals.ts";

const MAX_WAITING = 2000;
const MAX_FREE_LOOPS = 200;

interface Line {
  running: number;
  waiting: Set<() => void>;
}

/**
 * Lets each caller have a few pieces of work under way, and makes their others wait. So a caller who floods the server
 * slows their own calls, and another's never has more than these few ahead of it.
 */
export class Turns {
  readonly #lines = new Map<string, Line>();
  readonly #atOnce: number;
  readonly #kind: string;

  constructor(atOnce: number, kind: string) {
    this.#atOnce = atOnce;
    this.#kind = kind;
  }

  async run<T>(caller: string, signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
    const line = this.#lines.get(caller) ?? { running: 0, waiting: new Set() };
    this.#lines.set(caller, line);
    if (line.running < this.#atOnce) line.running++;
    else await this.#wait(line, signal);
    await afterArrivals();
    const started = performance.now();
    try {
      return await work();
    } finally {
      void this.#handOn(caller, line, performance.now() - started);
    }
  }

  /** Another's call takes several loops, and would crawl if each of them held slow work from this line. */
  async #handOn(caller: string, line: Line, workedMs: number): Promise<void> {
    const freeLoops = Math.min(Math.floor(workedMs), MAX_FREE_LOOPS);
    for (let loop = 0; loop < freeLoops && line.waiting.size > 0; loop++) await nextLoop();
    const [successor] = line.waiting;
    if (successor && line.waiting.delete(successor)) successor();
    else if (--line.running === 0) this.#lines.delete(caller);
  }

  #wait({ waiting }: Line, signal: AbortSignal): Promise<void> {
    if (waiting.size >= MAX_WAITING) {
      const message = `you have ${this.#atOnce} ${this.#kind} under way and ${MAX_WAITING} waiting; send fewer at once`;
      throw new ConnectError(message, Code.ResourceExhausted);
    }
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      waiting.add(resolve);
      signal.addEventListener("abort", () => waiting.delete(resolve) && reject(signal.reason));
    });
  }
}
