import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { serviceNameOf } from "./addressing.ts";
import type { Audience } from "./router.ts";

interface Answer {
  status: number;
  headers: OutgoingHttpHeaders;
  body: string;
}

interface Pass {
  upstreamHost: string;
  headers: IncomingHttpHeaders;
  setCookie?: string;
}

/** Decides who reaches which app, as the check before a cluster's gateway does. */
export type Check = (request: {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
}) => Promise<{ pass: Pass } | { answer: Answer }>;

export interface Destination {
  name: string;
  audience: Audience;
  headers: IncomingHttpHeaders;
  /** To add to the answer's Vary. */
  vary?: string;
  /** To add to the answer's cookies. */
  setCookie?: string;
}

/** Says where a request goes, or answers it. */
export type Entrance = (request: IncomingMessage) => Promise<Destination | { answer: Answer }>;

export function byHost(audience: Audience): Entrance {
  return async ({ headers }) => ({ name: serviceNameOf(headers), audience, headers });
}

export function byCheck(check: Check): Entrance {
  return async ({ method = "", url = "", headers: sent }) => {
    serviceNameOf(sent);
    const decision = await check({ method, url, headers: sent });
    if ("answer" in decision) return decision;
    const { upstreamHost, headers, setCookie } = decision.pass;
    // A browser's cache is shared by a whole site, so another app's page could take this answer from there.
    const vary = headers["x-forwarded-user"] ? "Sec-Fetch-Site, Sec-Fetch-Dest" : undefined;
    return { name: upstreamHost.split(".")[0] ?? "", audience: "internal", headers, vary, setCookie };
  };
}
