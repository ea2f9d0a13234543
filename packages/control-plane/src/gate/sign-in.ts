import { randomUUID } from "node:crypto";
import type { Logger } from "@flyte-apps/server";
import { messageOf, SetupError } from "@flyte-apps/shared";
import { may } from "../access/caller.ts";
import type { Issuer } from "../access/issuer.ts";
import type { ControlPlaneSettings } from "../config.ts";
import type { Destination, HostIndex } from "../upstream/host-index.ts";
import { readCookie, setCookie } from "./cookies.ts";
import { type Answer, type GateRequest, NO_RIGHT, plainPage, redirect } from "./exchange.ts";
import { isFromOrigin } from "./fetch-metadata.ts";
import { type Challenge, IssuerClient, newChallenge } from "./issuer-client.ts";
import { Sealer } from "./sealer.ts";
import { Sessions } from "./sessions.ts";

/** On every host, the paths below this are the gate's and never reach an app. */
export const GATE_PATH = "/.flyte-apps/";
const CALLBACK_PATH = `${GATE_PATH}callback`;
const SIGN_OUT_PATH = `${GATE_PATH}sign-out`;

const AT_ISSUER_MS = 15 * 60_000;
const TICKET_MS = 60_000;
/** The address travels in `state`, whose length issuers limit. From a longer one, a person lands on the front page. */
const MAX_RETURN_PATH = 2048;

const STALE = plainPage(400, "This sign-in has expired, or began in another browser. Open the app's address again.");
const NO_SUCH_PAGE = plainPage(400, "The gate has no such page.");

/** A sign-in in progress. */
interface Attempt extends Challenge {
  host: string;
  uid: string;
  returnPath: string;
  browserId: string;
}

interface Ticket {
  attempt: Attempt;
  /** The query that the issuer sent, less its state. */
  reply: string;
}

/**
 * Signs browsers in. The issuer knows one redirect address, but the session's cookie must be set at the app's host:
 *
 *     app's host (begin) > issuer > login host (relay) > app's host (finish) > the page that was asked for
 */
export class SignIn {
  readonly sessions: Sessions;
  readonly loginUrl: URL;
  readonly #sealer: Sealer;
  readonly #client: IssuerClient;
  readonly #logger: Logger;

  constructor(settings: ControlPlaneSettings["gate"], issuer: Issuer | undefined, logger: Logger) {
    const { loginUrl, clientId, clientSecret, scopes, sessionSecret, sessionTtl } = settings;
    if (!issuer || !loginUrl || !clientId || !sessionSecret) {
      const needed = {
        "auth.oidc": issuer,
        "gate.loginUrl": loginUrl,
        "gate.clientId": clientId,
        "gate.sessionSecret": sessionSecret,
      };
      const missing = Object.entries(needed).flatMap(([key, value]) => (value ? [] : `apps.${key}`));
      throw new SetupError(`to sign browsers in, the gate also needs ${missing.join(" and ")}`);
    }
    this.loginUrl = new URL(loginUrl);
    // A session holds the outcome of the rules, so a change to them must end it.
    this.#sealer = new Sealer(
      sessionSecret,
      JSON.stringify([issuer.settings.issuer, issuer.settings.projectsClaim, issuer.settings.rules]),
    );
    this.sessions = new Sessions(this.#sealer, sessionTtl);
    this.#client = new IssuerClient(issuer, { clientId, clientSecret, scopes, redirectUri: loginUrl + CALLBACK_PATH });
    this.#logger = logger;
  }

  /** One gateway serves the login host and the apps, so they share a scheme and a port. A request cannot choose those. */
  originOf({ host }: Destination): string {
    const { protocol, port } = this.loginUrl;
    return `${protocol}//${host}${port && `:${port}`}`;
  }

  async begin(request: GateRequest, app: Destination): Promise<Answer> {
    // Tabs that sign in at the same time share the cookie, so it keeps its id.
    const browserId = (await this.#browserId(request, app)) ?? randomUUID();
    const returnPath = request.url.length <= MAX_RETURN_PATH ? request.url : "/";
    const attempt: Attempt = { ...newChallenge(), host: app.host, uid: app.uid, returnPath, browserId };
    const url = await this.#client.authorizationUrl(attempt, await this.#sealer.seal("state", attempt, AT_ISSUER_MS));
    const cookie = await this.#sealer.seal(`login ${app.uid}`, { browserId }, AT_ISSUER_MS);
    return redirect(url.href, { "set-cookie": setCookie("login", cookie, AT_ISSUER_MS) });
  }

  /** Answers at the login host. */
  async relay(request: GateRequest, hosts: HostIndex): Promise<Answer> {
    const { pathname, searchParams } = this.#parse(request);
    if (pathname !== CALLBACK_PATH) return NO_SUCH_PAGE;
    const attempt = await this.#sealer.open<Attempt>("state", searchParams.get("state"));
    const app = attempt && hosts.find(attempt.host);
    if (!attempt || app?.uid !== attempt.uid) return STALE;
    searchParams.delete("state");
    // The code is sealed to its attempt. An app that saw it bare could redeem it with an attempt at another app.
    const ticket = await this.#sealer.seal(
      `ticket ${app.uid}`,
      { attempt, reply: String(searchParams) } satisfies Ticket,
      TICKET_MS,
    );
    return redirect(`${this.originOf(app)}${CALLBACK_PATH}?ticket=${ticket}`);
  }

  /** Answers below GATE_PATH at an app's host. */
  async serve(request: GateRequest, app: Destination): Promise<Answer> {
    const { pathname, searchParams } = this.#parse(request);
    if (pathname === CALLBACK_PATH) return this.#finish(request, app, searchParams.get("ticket"));
    if (pathname !== SIGN_OUT_PATH) return NO_SUCH_PAGE;
    if (!isFromOrigin(request, this.originOf(app))) return plainPage(403, "Another site cannot sign you out.");
    return plainPage(200, "You are signed out of this app.", { "set-cookie": setCookie("session", "", 0) });
  }

  /** A ticket works once, because the issuer takes its code once. */
  async #finish(request: GateRequest, app: Destination, sealedTicket: string | null): Promise<Answer> {
    const ticket = await this.#sealer.open<Ticket>(`ticket ${app.uid}`, sealedTicket);
    if (!ticket || ticket.attempt.browserId !== (await this.#browserId(request, app))) return STALE;
    const { attempt, reply } = ticket;
    const caller = await this.#client.redeem(attempt, reply).catch((error) => {
      // openid-client puts the issuer's own error code, such as invalid_client, in `error`.
      this.#logger.warn({ host: app.host, error: messageOf(error), code: error.error }, "a sign-in failed");
    });
    if (!caller) return plainPage(403, "The issuer did not confirm this sign-in. Open the app's address again.");
    const isAdmitted = may(caller, "call", app);
    this.#logger.info({ host: app.host, subject: caller.subject, isAdmitted }, "sign-in");
    if (!isAdmitted) return NO_RIGHT;
    const cookie = await this.sessions.begin(app, { subject: caller.subject, email: caller.profile?.email });
    return redirect(this.originOf(app) + attempt.returnPath, { "set-cookie": cookie });
  }

  async #browserId({ headers }: GateRequest, app: Destination): Promise<string | undefined> {
    const cookie = readCookie(headers.cookie, "login");
    return (await this.#sealer.open<{ browserId: string }>(`login ${app.uid}`, cookie))?.browserId;
  }

  #parse({ url }: GateRequest): URL {
    return new URL(this.loginUrl.origin + url);
  }
}
