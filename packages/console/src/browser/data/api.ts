import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import { Cell } from "./cell.ts";

const TOKEN_KEY = "flyte-apps.token";

/** `refused` is set once the server has answered Unauthenticated to this token, or to having none. */
export const session = new Cell({ token: sessionStorage.getItem(TOKEN_KEY) ?? "", refused: false });

/** Returns whether the error means that a new token is needed. */
export function noteRefusal(error: unknown): boolean {
  if (hasCode(error, Code.Unauthenticated)) session.value = { ...session.value, refused: true };
  return session.value.refused;
}

const authorize: Interceptor = (next) => async (request) => {
  const { token } = session.value;
  if (token && !request.header.has("authorization")) request.header.set("authorization", `Bearer ${token}`);
  try {
    return await next(request);
  } catch (error) {
    if (session.value.token === token) noteRefusal(error);
    throw error;
  }
};

const transport = createConnectTransport({
  // Relative to the page, so that a proxy can serve both under a path.
  baseUrl: new URL(".", location.href).href,
  useBinaryFormat: true,
  interceptors: [authorize],
});

export const apps = createClient(AppService, transport);
export const logs = createClient(AppLogsService, transport);
export const admin = createClient(AppAdminService, transport);

/** Keeps the token for this tab, if the server takes it. */
export async function signIn(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token))
    throw new Error("A token has only ASCII letters, digits and punctuation, and no spaces.");
  await apps.list({ request: { limit: 1 } }, { headers: { authorization: `Bearer ${token}` } });
  sessionStorage.setItem(TOKEN_KEY, token);
  session.value = { token, refused: false };
}

/** Reloads, so that nothing read with the token stays in memory. */
export function signOut(): void {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
}

export function hasCode(error: unknown, code: Code): boolean {
  return error instanceof ConnectError && error.code === code;
}

export function explain(error: unknown): string {
  const { code, rawMessage, cause } = ConnectError.from(error);
  // This is how fetch reports every network failure.
  if (error instanceof ConnectError && cause instanceof TypeError) return "The server cannot be reached.";
  if (code === Code.DeadlineExceeded) return "The server did not answer in time.";
  return code === Code.PermissionDenied ? `Permission denied: ${rawMessage}` : rawMessage;
}
