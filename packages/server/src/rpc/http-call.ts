import { Code, ConnectError } from "@connectrpc/connect";
import type { HttpRequest, HttpResponse } from "../http/handler.ts";
import type { Buffers } from "../limits/buffers.ts";
import type { Holding } from "../limits/fair-share.ts";
import { readBody } from "./request-body.ts";

/** What a call costs before any message is counted. */
export const CALL_BYTES = 16 * 1024;
/** One error for all, as making a stack trace costs as much as a tenth of a call. */
const HUNG_UP = new ConnectError("the caller hung up", Code.Canceled);

/** A call that came over a socket, with the memory that it holds until its answer has left. */
export class HttpCall {
  readonly request: HttpRequest;
  readonly response: HttpResponse;
  /** Aborted when the answer has left, the caller hangs up, or the server ends the call. */
  readonly end = new AbortController();
  /** Whose share it counts against. Set it before anything is held. */
  caller = "";
  /** What its decoded request takes. That is held beside all else, for as long as the call lasts. */
  requestBytes = 0;
  readonly #buffers: Buffers;
  #holding: Holding | undefined;
  #body: Promise<Buffer> | undefined;
  #isClosed = false;

  constructor(request: HttpRequest, response: HttpResponse, buffers: Buffers, body?: Buffer) {
    this.request = request;
    this.response = response;
    this.#buffers = buffers;
    this.#body = body && Promise.resolve(body);
    // An answer that is queued behind another on its connection is not told when that closes.
    const queuedOn = response.socket ? undefined : request.socket.setMaxListeners(0);
    const onClose = () => {
      queuedOn?.off("close", onClose);
      this.#holding?.resize(0);
      this.#isClosed = true;
      this.end.abort(HUNG_UP);
    };
    queuedOn?.on("close", onClose);
    response.on("close", onClose).on("error", onClose);
  }

  hold(bytes: number): void {
    if (this.#isClosed) return;
    this.#holding ??= this.#buffers.open(this.caller, (reason) => {
      this.#holding = undefined;
      this.requestBytes = 0;
      this.end.abort(reason);
      // Nothing can be said to a caller who does not read.
      if (this.response.headersSent) this.response.destroy();
    });
    this.#holding.resize(this.requestBytes + bytes);
  }

  /** The request's body, read on first use. */
  body(): Promise<Buffer> {
    if (!this.#body) {
      this.hold(CALL_BYTES);
      this.#body = readBody(this.request, this.end.signal, (bytes) => this.hold(CALL_BYTES + bytes));
    }
    return this.#body;
  }

  /** The same for the last reader, so that a long call does not keep the bytes. */
  takeBody(): Promise<Buffer> {
    const body = this.body();
    this.#body = undefined;
    return body;
  }
}
