import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { bearer, createApi, hasCode, isTokenShaped, ownerOf } from "@flyte-apps/client";
import { renewLogin } from "@flyte-apps/client/issuer";
import { DECODE_OPTIONS } from "@flyte-apps/shared";
import { noteTokenRefused, session, startSession, visit } from "./session.ts";

const CALL_TIMEOUT_MS = 30_000;

/** Returns whether the error means that a new token is needed. */
export function noteRefusal(error: unknown): boolean {
  if (hasCode(error, Code.Unauthenticated)) noteTokenRefused();
  return session.value.refused;
}

const inSession: Interceptor = (next) => async (request) => {
  const { token } = session.value;
  try {
    return await next({ ...request, signal: AbortSignal.any([request.signal, visit.value.calls.signal]) });
  } catch (error) {
    if (session.value.token === token) noteRefusal(error);
    throw error;
  }
};

let renewal: Promise<void> | undefined;

async function renew(refused: string): Promise<boolean> {
  if (session.value.token === refused) {
    // Several calls are refused at once, and a refresh token works only once.
    renewal ??= renewSession().finally(() => {
      renewal = undefined;
    });
    // Whatever went wrong, the sign-in screen is the way on.
    await renewal.catch(() => {});
  }
  return !session.value.refused && session.value.token !== refused;
}

async function renewSession(): Promise<void> {
  const { calls } = visit.value;
  const login = session.value.login && (await renewLogin(session.value.login));
  if (!login) return;
  const { subject } = await ownerOf(api, login.token);
  // A sign-out while the issuer was answering stands.
  if (!calls.signal.aborted) startSession(login.token, subject, login);
}

/** The console's own address, without the page. A proxy may serve both it and the API under a path. */
export const BASE_URL = new URL(".", location.href).href;

export const api = createApi(
  createConnectTransport({
    baseUrl: BASE_URL,
    useBinaryFormat: true,
    binaryOptions: DECODE_OPTIONS,
    interceptors: [inSession, bearer({ token: () => session.value.token, renew })],
  }),
  CALL_TIMEOUT_MS,
);

/** Keeps the token for this tab, if the server takes it. */
export async function signIn(typed: string): Promise<void> {
  const token = typed.trim().replace(/^bearer +/i, "");
  if (!isTokenShaped(token)) throw new Error("A token has only ASCII letters, digits and punctuation, and no spaces.");
  try {
    startSession(token, (await ownerOf(api, token)).subject);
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
