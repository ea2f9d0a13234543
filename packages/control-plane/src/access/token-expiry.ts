import type { Interceptor } from "@connectrpc/connect";
import { callerKey, unauthenticated } from "./caller.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** A stream must not outlive the token that opened it. */
export const endStreamsAtExpiry: Interceptor = (next) => async (request) => {
  const { expiresAt } = request.contextValues.get(callerKey);
  if (!request.stream || expiresAt === undefined) return next(request);
  const expired = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const check = () => {
    const leftMs = expiresAt - Date.now();
    if (leftMs > 0) timer = setTimeout(check, Math.min(leftMs, MAX_TIMER_MS));
    else expired.abort(unauthenticated("the bearer token has expired"));
  };
  check();
  request.signal.addEventListener("abort", () => clearTimeout(timer));
  const response = await next({ ...request, signal: AbortSignal.any([request.signal, expired.signal]) });
  if (!response.stream) return response;
  const { message } = response;
  async function* untilExpiry() {
    try {
      yield* message;
    } finally {
      expired.signal.throwIfAborted();
    }
  }
  return { ...response, message: untilExpiry() };
};
