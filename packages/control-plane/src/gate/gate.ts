import { Code, ConnectError } from "@connectrpc/connect";
import { messageOf, quote } from "@flyte-apps/shared";
import type { Authenticator } from "../access/authenticator.ts";
import { may } from "../access/caller.ts";
import type { ControlPlaneContext } from "../config.ts";
import type { Feed } from "../upstream/feed.ts";
import type { Destination } from "../upstream/host-index.ts";
import { disguisedHeader, headersForApp, type Identity, TOKEN_HEADER } from "./app-headers.ts";
import { type Answer, type Gate, type GateRequest, type GateRuling, NO_APP, NO_RIGHT, plainPage } from "./exchange.ts";
import { isFromOrigin, isPageLoad } from "./fetch-metadata.ts";
import { GATE_PATH, SignIn } from "./sign-in.ts";
import { chooseSide, lottery } from "./split.ts";

type Admission = { identity: Identity } | { refusal: Answer };

const UNAVAILABLE = plainPage(503, "The gate cannot decide just now. Try again shortly.");
const FROM_ANOTHER_PAGE = plainPage(403, "A session at this app serves only its own pages.");
const NO_CREDENTIALS = needsLogin("This app needs a login, or a valid token in 'Authorization: Bearer TOKEN'.");

function needsLogin(text: string): Answer {
  return plainPage(401, text, { "www-authenticate": "Bearer" });
}

/** Decides who reaches an app. It asks only the mirror, so it goes on deciding while the data plane is down. */
export function createGate(
  authenticator: Authenticator,
  feed: Feed,
  { config, logger, metrics }: ControlPlaneContext,
): Gate {
  const settings = config.apps.gate;
  const wantsSignIn = settings.loginUrl || settings.clientId;
  const signIn = wantsSignIn ? new SignIn(settings, authenticator.issuer, logger) : undefined;
  const draw = lottery();
  const decisions: Record<string, number> = {};
  metrics.tally("gate_decisions_total", "Requests for apps, by pass or the status answered", "result", decisions);

  async function decide(request: GateRequest): Promise<GateRuling> {
    const { method, url, headers } = request;
    if (!feed.hasSynced) return { answer: UNAVAILABLE };
    if (method === "CONNECT" || !url.startsWith("/")) return { answer: plainPage(400, "The gate is not a proxy.") };
    const disguised = disguisedHeader(headers);
    if (disguised)
      return { answer: plainPage(400, `The header ${quote(disguised)} could pass for one of the gate's.`) };

    const host = (headers.host ?? "").toLowerCase().replace(/:\d+$/, "");
    if (host === signIn?.loginUrl.hostname) return { answer: await signIn.relay(request, feed.hosts) };
    const app = feed.hosts.find(host);
    if (!app) return { answer: NO_APP };
    if (signIn && url.startsWith(GATE_PATH)) return { answer: await signIn.serve(request, app) };

    // Authorization is the app's own, unless it holds a token for this API. Such a token never goes on, valid or not.
    const holdsOurToken = authenticator.recognizes(headers.authorization);
    const token = headers[TOKEN_HEADER]?.toString() ?? (holdsOurToken ? headers.authorization : undefined);
    const admission = token === undefined ? await admitSession(request, app) : await admitToken(token, app);
    if ("refusal" in admission && !app.isOpen) {
      const canSignIn = signIn && admission.refusal === NO_CREDENTIALS && isPageLoad(request);
      return { answer: canSignIn ? await signIn.begin(request, app) : admission.refusal };
    }
    const identity = "identity" in admission ? admission.identity : undefined;
    const forApp = headersForApp(headers, identity, holdsOurToken ? undefined : headers.authorization);
    const { side, setCookie } = app.split ? chooseSide(request, app.split, draw) : {};
    const upstreamHost = side?.upstreamHost || app.upstreamHost;
    return { pass: { upstreamHost, headers: forApp, revision: side?.revision, setCookie } };
  }

  async function admitToken(authorization: string, app: Destination): Promise<Admission> {
    // An open API takes any token, which therefore says nothing about the caller.
    if (authenticator.isOpen) return { refusal: NO_CREDENTIALS };
    try {
      const caller = await authenticator.authenticate(authorization);
      if (!may(caller, "call", app)) return { refusal: NO_RIGHT };
      return { identity: { subject: caller.subject, email: caller.profile?.email } };
    } catch (error) {
      const isInvalid = ConnectError.from(error).code === Code.Unauthenticated;
      return { refusal: isInvalid ? needsLogin(`Refused: ${messageOf(error)}.`) : cannotDecide(error) };
    }
  }

  async function admitSession(request: GateRequest, app: Destination): Promise<Admission> {
    const identity = await signIn?.sessions.find(app, request.headers.cookie);
    if (!signIn || !identity) return { refusal: NO_CREDENTIALS };
    // A link from anywhere may open the app, since the page that has the link sees nothing of it.
    const mayUseSession = isPageLoad(request) || isFromOrigin(request, signIn.originOf(app));
    return mayUseSession ? { identity } : { refusal: FROM_ANOTHER_PAGE };
  }

  function cannotDecide(error: unknown): Answer {
    logger.warn({ error: messageOf(error) }, "the gate cannot decide");
    return UNAVAILABLE;
  }

  return async (request) => {
    const decision = await decide(request).catch((error) => ({ answer: cannotDecide(error) }));
    const result = "pass" in decision ? "pass" : decision.answer.status;
    decisions[result] = (decisions[result] ?? 0) + 1;
    return decision;
  };
}
