import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { callerKey } from "./caller.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** A stream must not outlive the token that opened it. */
export const endStreamsAtExpiry: Interceptor = (next) => async (request) => {
  const { expiresAt } = request.contextValues.get(callerKey);
  if (!request.stream || expiresAt === undefined) return next(request);
  const expired = new AbortController();
  const expire = () => expired.abort(new ConnectError("the bearer token has expired", Code.Unauthenticated));
  const timer = setTimeout(expire, Math.min(expiresAt - Date.now(), MAX_TIMER_MS));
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
