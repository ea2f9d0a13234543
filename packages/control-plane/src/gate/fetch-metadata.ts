import type { GateRequest } from "./exchange.ts";

// Apps under one parent domain are one "site", so SameSite does not stop one app's page from sending another app's
// cookie. Only the headers that browsers set themselves, and that no script can change, tell who is asking.

/** Whether a browser is loading a page into a tab, as opposed to a frame, a script's request or a form's POST. */
export function isPageLoad({ method, headers }: GateRequest): boolean {
  return method === "GET" && headers["sec-fetch-mode"] === "navigate" && headers["sec-fetch-dest"] === "document";
}

/** Whether the request comes from a page of `origin`, or from the person, as by a bookmark. */
export function isFromOrigin({ headers }: GateRequest, origin: string): boolean {
  const site = headers["sec-fetch-site"];
  // WebSocket handshakes may lack the Sec-Fetch headers, but always have an Origin.
  return site === undefined ? headers.origin === origin : site === "same-origin" || site === "none";
}
