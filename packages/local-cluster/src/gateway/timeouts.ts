import type { RequestLimits } from "../knative/request-limits.ts";
import { GatewayError } from "./gateway-error.ts";

/**
 * Aborts a request at its Revision's timeouts. As in Knative, only HTTP answers count as progress, so a WebSocket
 * ends at the shortest of the three.
 */
export class RequestTimeouts {
  readonly #responseStart?: NodeJS.Timeout;
  readonly #idle?: NodeJS.Timeout;

  constructor({ totalMs, responseStartMs, idleMs }: RequestLimits, request: AbortController) {
    const expire = () => request.abort(new GatewayError(504, "The app did not answer in time."));
    const total = setTimeout(expire, totalMs);
    if (responseStartMs < totalMs) this.#responseStart = setTimeout(expire, responseStartMs);
    if (idleMs < totalMs) this.#idle = setTimeout(expire, idleMs);
    request.signal.addEventListener("abort", () => {
      for (const timer of [total, this.#responseStart, this.#idle]) clearTimeout(timer);
    });
  }

  /** The app has sent its headers, or more of its body. */
  noteProgress(): void {
    clearTimeout(this.#responseStart);
    this.#idle?.refresh();
  }
}
