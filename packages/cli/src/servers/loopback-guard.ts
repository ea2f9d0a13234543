import { type HttpHandler, sendText } from "@flyte-apps/server";
import { SetupError } from "@flyte-apps/shared";

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * `dev` runs commands for whoever can call it. A web page can reach loopback too, by a name that its author
 * points there or by a cross-origin request, and both show in these headers.
 */
export function loopbackGuard(allowedOrigins: string[]): HttpHandler {
  if (allowedOrigins.includes("*"))
    throw new SetupError('apps.cors.allowedOrigins: "*" would let any web page run commands here; name the origins');
  return ({ headers }, response) => {
    const host = String(headers[":authority"] ?? headers.host);
    if (!LOOPBACK_HOST.test(host))
      return sendText(response, 403, "flyte-apps dev answers only as localhost or 127.0.0.1");
    const { origin } = headers;
    if (origin === undefined || URL.parse(origin)?.host === host || allowedOrigins.includes(origin)) return false;
    return sendText(
      response,
      403,
      "flyte-apps dev answers only its own pages, and origins named in apps.cors.allowedOrigins",
    );
  };
}
