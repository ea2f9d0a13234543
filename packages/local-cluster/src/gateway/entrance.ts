import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { localNameOf, parseClusterHost, type ServiceHost } from "./addressing.ts";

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
  host: ServiceHost;
  headers: IncomingHttpHeaders;
  /** To add to the answer's Vary. */
  vary?: string;
  /** To add to the answer's cookies. */
  setCookie?: string;
}

/** Says where a request goes, or answers it. */
export type Entrance = (request: IncomingMessage) => Promise<Destination | { answer: Answer }>;

/** Takes NAME.localhost, as Knative's public gateway would. */
export const byPublicHost: Entrance = async ({ headers }) => ({ host: { label: localNameOf(headers) }, headers });

/** Takes a cluster-local host before `.localhost`, as Knative's cluster-local gateway would. */
export const byClusterHost: Entrance = async ({ headers }) => ({
  host: parseClusterHost(localNameOf(headers)),
  headers,
});

export function byCheck(check: Check): Entrance {
  return async ({ method = "", url = "", headers: sent }) => {
    localNameOf(sent);
    const decision = await check({ method, url, headers: sent });
    if ("answer" in decision) return decision;
    const { upstreamHost, headers, setCookie } = decision.pass;
    // A browser's cache is shared by a whole site, so another app's page could take this answer from there.
    const vary = headers["x-forwarded-user"] ? "Sec-Fetch-Site, Sec-Fetch-Dest" : undefined;
    return { host: parseClusterHost(upstreamHost), headers, vary, setCookie };
  };
}
