import { setImmediate as nextLoop } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";
import { afterArrivals } from "../http/arrivals.ts";

const MAX_WAITING = 2000;
const MAX_FREE_LOOPS = 200;

interface Queue {
  running: number;
  waiting: Set<() => void>;
}

/**
 * Lets each caller have a few pieces of work under way, and makes their others wait. So a caller who floods the server
 * slows their own calls, and another's never has more than these few ahead of it.
 */
export class CallerQueues {
  readonly #queues = new Map<string, Queue>();
  readonly #atOnce: number;
  readonly #kind: string;

  constructor(atOnce: number, kind: string) {
    this.#atOnce = atOnce;
    this.#kind = kind;
  }

  async run<T>(caller: string, signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
    const queue = this.#queues.get(caller) ?? { running: 0, waiting: new Set() };
    this.#queues.set(caller, queue);
    if (queue.running < this.#atOnce) queue.running++;
    else await this.#wait(queue, signal);
    await afterArrivals();
    const started = performance.now();
    try {
      return await work();
    } finally {
      void this.#handOn(caller, queue, performance.now() - started);
    }
  }

  /**
   * A call needs several passes of the event loop. If each pass also ran slow work from this queue, other callers would
   * crawl. So after slow work a few passes are left free, before the next in the queue starts.
   */
  async #handOn(caller: string, queue: Queue, workedMs: number): Promise<void> {
    const freeLoops = Math.min(Math.floor(workedMs), MAX_FREE_LOOPS);
    for (let loop = 0; loop < freeLoops && queue.waiting.size > 0; loop++) await nextLoop();
    const [successor] = queue.waiting;
    if (successor && queue.waiting.delete(successor)) successor();
    else if (--queue.running === 0) this.#queues.delete(caller);
  }

  #wait({ waiting }: Queue, signal: AbortSignal): Promise<void> {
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
