import { Code, ConnectError } from "@connectrpc/connect";
import { unavailable } from "@flyte-apps/shared";

/** Counts a process's streams against its cap, and ends them all when it stops. */
export class OpenStreams {
  readonly #open = new Set<AbortController>();
  readonly #cap: number;
  #closed: ConnectError | undefined;

  constructor(cap: number) {
    this.#cap = cap;
  }

  get size(): number {
    return this.#open.size;
  }

  /** The stream keeps its place until the controller is aborted, which `call` does too. */
  admit(call: AbortSignal): AbortController {
    call.throwIfAborted();
    if (this.#closed) throw this.#closed;
    if (this.#open.size >= this.#cap) {
      throw new ConnectError(`this server has ${this.#cap} streams open (apps.server.maxStreams)`, Code.Unavailable);
    }
    const stream = new AbortController();
    this.#open.add(stream);
    stream.signal.addEventListener("abort", () => this.#open.delete(stream), { once: true });
    call.addEventListener("abort", () => stream.abort(call.reason), { once: true });
    return stream;
  }

  close(): void {
    this.#closed = unavailable("the server is shutting down");
    for (const stream of this.#open) stream.abort(this.#closed);
  }
}
