import type { AppRecord } from "@flyte-apps/server";
import { appKey, quote } from "@flyte-apps/shared";
import type { Authenticator } from "../access/authenticator.ts";
import type { ControlPlaneContext } from "../config.ts";
import type { Feed } from "../upstream/feed.ts";
import { CALLING_APP_HEADER, disguisedHeader, headersForApp } from "./app-headers.ts";
import { type CallGate, type CallSource, type GateRequest, type GateRuling, plainPage } from "./exchange.ts";
import { chooseSide, lottery } from "./split.ts";

/**
 * Addresses are reused, so old news of them could give one tenant's pod the name of another's app. While no pod changes,
 * Kubernetes confirms them every 10 s. The rest is for a data plane that is being replaced.
 */
const MAX_ADDRESS_AGE_MS = 20_000;
/** A new pod can call before the kubelet has reported its address. The gateway waits 15 s for the check. */
const NEW_POD_WAIT_MS = 5000;
const MAX_WAITING = 1024;
const MAX_WAITING_PER_ADDRESS = 64;

const STALE = plainPage(503, "The gate has no recent news of the cluster's pods, so it cannot tell who is calling.");
const TOO_MANY_WAITING = plainPage(503, "The gate does not know this pod yet. Try again shortly.");
const NO_CALLER = plainPage(403, "Only apps may call this address, and the gate knows no app's pod at yours.");
/** One page for all three, so that a caller learns nothing of another tenant's apps. */
const NO_CALLEE = plainPage(404, "There is no app at this address, or it is stopped, or it does not admit this app.");

/** Decides which app reaches which. A caller shows nothing but its pod's address, and no header has a say. */
export function createCallGate(authenticator: Authenticator, feed: Feed, { metrics }: ControlPlaneContext): CallGate {
  const { peers, mirror } = feed;
  const draw = lottery();
  const waiting = { inAll: 0, byAddress: new Map<string, number>() };
  const decisions: Record<string, number> = {};
  metrics.tally("gate_calls_total", "Calls between apps, by pass or the status answered", "result", decisions);

  async function decide(request: GateRequest, source: CallSource): Promise<GateRuling> {
    const { method, url, headers } = request;
    if (method === "CONNECT" || !url.startsWith("/")) return { answer: plainPage(400, "The gate is not a proxy.") };
    const disguised = disguisedHeader(headers);
    if (disguised)
      return { answer: plainPage(400, `The header ${quote(disguised)} could pass for one of the gate's.`) };

    if ("app" in source) return rule(request, mirror.records.get(appKey(source.app)));
    const { address } = source;
    if (!isStale() && !peers.appAt(address)) {
      if (!hasRoomToWait(address)) return { answer: TOO_MANY_WAITING };
      await waitFor(address);
    }
    return isStale() ? { answer: STALE } : rule(request, peers.appAt(address));
  }

  function rule(request: GateRequest, caller: AppRecord | undefined): GateRuling {
    if (!caller) return { answer: NO_CALLER };
    const { headers } = request;
    const callee = peers.calleeAt(headers.host ?? "", caller);
    if (!callee?.peering?.upstreamHost || !admits(callee, caller)) return { answer: NO_CALLEE };

    // As at the public gate, a token for this API never goes on to an app.
    const authorization = authenticator.recognizes(headers.authorization) ? undefined : headers.authorization;
    const forApp = { ...headersForApp(headers, undefined, authorization), [CALLING_APP_HEADER]: caller.key };
    const { split, upstreamHost } = callee.peering;
    const { side, setCookie } = split ? chooseSide(request, split, draw) : {};
    return {
      pass: { upstreamHost: side?.upstreamHost || upstreamHost, headers: forApp, revision: side?.revision, setCookie },
    };
  }

  function isStale(): boolean {
    return peers.ageMs > MAX_ADDRESS_AGE_MS;
  }

  function hasRoomToWait(address: string): boolean {
    return waiting.inAll < MAX_WAITING && (waiting.byAddress.get(address) ?? 0) < MAX_WAITING_PER_ADDRESS;
  }

  async function waitFor(address: string): Promise<void> {
    countWaiting(address, 1);
    await feed.until(() => peers.appAt(address) !== undefined, NEW_POD_WAIT_MS);
    countWaiting(address, -1);
  }

  function countWaiting(address: string, change: number): void {
    const count = (waiting.byAddress.get(address) ?? 0) + change;
    if (count > 0) waiting.byAddress.set(address, count);
    else waiting.byAddress.delete(address);
    waiting.inAll += change;
  }

  return async (request, source) => {
    const decision = await decide(request, source);
    const result = "pass" in decision ? "pass" : decision.answer.status;
    decisions[result] = (decisions[result] ?? 0) + 1;
    return decision;
  };
}

function admits(callee: AppRecord, caller: AppRecord): boolean {
  const isSameTenant = callee.project === caller.project && callee.domain === caller.domain;
  return isSameTenant || (callee.peering?.callers.includes(caller.key) ?? false);
}
