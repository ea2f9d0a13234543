import { type HttpHandler, sendText } from "@flyte-apps/server";

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * `dev` runs commands for whoever can call it. A web page can reach loopback too, by a name that its author
 * points there or by a cross-origin request, and both show in these headers.
 */
export function loopbackGuard(allowedOrigins: string[]): HttpHandler {
  // Any page could then run commands on this machine.
  const named = allowedOrigins.filter((origin) => origin !== "*");
  return ({ headers }, response) => {
    const host = String(headers[":authority"] ?? headers.host);
    if (!LOOPBACK_HOST.test(host))
      return sendText(response, 403, "flyte-apps dev answers only as localhost or 127.0.0.1");
    const { origin } = headers;
    if (origin === undefined || URL.parse(origin)?.host === host || named.includes(origin)) return false;
    return sendText(
      response,
      403,
      "flyte-apps dev answers only its own pages, and origins named in apps.cors.allowedOrigins",
    );
  };
}
