import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { createApi, hasCode, isTokenShaped } from "@flyte-apps/client";
import { DECODE_OPTIONS } from "@flyte-apps/shared";
import { IdentityService } from "@flyte-apps/shared/api";
import { noteTokenRefused, session, startSession, visit } from "./session.ts";

const CALL_TIMEOUT_MS = 30_000;

/** Returns whether the error means that a new token is needed. */
export function noteRefusal(error: unknown): boolean {
  if (hasCode(error, Code.Unauthenticated)) noteTokenRefused();
  return session.value.refused;
}

const inSession: Interceptor = (next) => async (request) => {
  const { token } = session.value;
  if (token && !request.header.has("authorization")) request.header.set("authorization", `Bearer ${token}`);
  try {
    return await next({ ...request, signal: AbortSignal.any([request.signal, visit.value.calls.signal]) });
  } catch (error) {
    if (session.value.token === token) noteRefusal(error);
    throw error;
  }
};

export const api = createApi(
  createConnectTransport({
    // Relative to the page, so that a proxy can serve both under a path.
    baseUrl: new URL(".", location.href).href,
    useBinaryFormat: true,
    binaryOptions: DECODE_OPTIONS,
    interceptors: [inSession],
  }),
  CALL_TIMEOUT_MS,
);

/** Keeps the token for this tab, if the server takes it. */
export async function signIn(typed: string): Promise<void> {
  const token = typed.trim().replace(/^bearer +/i, "");
  if (!isTokenShaped(token)) throw new Error("A token has only ASCII letters, digits and punctuation, and no spaces.");
  try {
    const headers = { authorization: `Bearer ${token}` };
    startSession(token, (await createClient(IdentityService, api.transport).userInfo({}, { headers })).subject);
  } catch (error) {
    if (!hasCode(error, Code.Unauthenticated)) throw error;
    throw new Error(
      hasExpired(token)
        ? "This token has expired. Get a new one."
        : "The server does not accept this token. Check that you copied all of it, and that it is meant for this server.",
    );
  }
}

/** False for a token that is no JWT. */
function hasExpired(token: string): boolean {
  try {
    const claims = JSON.parse(atob(token.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/") ?? ""));
    return claims.exp * 1000 < Date.now();
  } catch {
    return false;
  }
}

export function explain(error: unknown): string {
  const { code, rawMessage, cause } = ConnectError.from(error);
  // This is how fetch reports every network failure.
  if (error instanceof ConnectError && cause instanceof TypeError) return "The server cannot be reached.";
  if (code === Code.DeadlineExceeded) return "The server did not answer in time.";
  return code === Code.PermissionDenied ? `Permission denied: ${rawMessage}` : rawMessage;
}
