import type { Interceptor } from "@connectrpc/connect";
import { callerKey, unauthenticated } from "./caller.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** A stream must not outlive the token that opened it. */
export const endStreamsWithToken: Interceptor = (next) => async (request) => {
  const { expiresAt, withdrawn } = request.contextValues.get(callerKey);
  if (!request.stream || (expiresAt === undefined && !withdrawn)) return next(request);
  const ended = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const check = () => {
    const leftMs = (expiresAt ?? Infinity) - Date.now();
    if (withdrawn?.aborted)
      ended.abort(unauthenticated("the bearer token has been withdrawn, or has other rights now"));
    else if (leftMs <= 0) ended.abort(unauthenticated("the bearer token has expired"));
    else if (expiresAt !== undefined) timer = setTimeout(check, Math.min(leftMs, MAX_TIMER_MS));
  };
  check();
  withdrawn?.addEventListener("abort", check);
  request.signal.addEventListener("abort", () => {
    clearTimeout(timer);
    withdrawn?.removeEventListener("abort", check);
  });
  const response = await next({ ...request, signal: AbortSignal.any([request.signal, ended.signal]) });
  if (!response.stream) return response;
  const { message } = response;
  async function* untilEnded() {
    try {
      yield* message;
    } finally {
      ended.signal.throwIfAborted();
    }
  }
  return { ...response, message: untilEnded() };
};
