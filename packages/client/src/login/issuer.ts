// An entry point of its own, so that commands which do not talk to the issuer need not load its library.
import { Code } from "@connectrpc/connect";
import { messageOf, SetupError } from "@flyte-apps/shared";
import { decodeJwt } from "jose";
import * as openid from "openid-client";
import { type Api, hasCode } from "../api.ts";

/** How to log in to one server. It is plain data, to be kept beside the tokens. */
export interface LoginSettings {
  endpoints: Pick<
    openid.ServerMetadata,
    "issuer" | "authorization_endpoint" | "token_endpoint" | "device_authorization_endpoint"
  >;
  clientId: string;
  clientSecret?: string;
  audience: string;
  scopes: string[];
  redirectUri: string;
}

export interface Login {
  settings: LoginSettings;
  /** What the API takes. */
  token: string;
  refreshToken?: string;
}

/** Ties the issuer's answer to one request for it. */
export interface Challenge {
  verifier: string;
  state: string;
}

export const NO_CLIENT =
  "This server's operator has not set apps.auth.oidc.clientId, which signing in through its issuer needs.";

/** Asks the server. Throws a SetupError if it has no login. */
export async function loginSettingsOf(api: Api): Promise<LoginSettings> {
  const { clientId, audience, scopes, redirectUri } = await api.auth.getPublicClientConfig({}).catch((error) => {
    // A 404 is Unimplemented too, but then the address is wrong.
    const hasNoIssuer = hasCode(error, Code.Unimplemented) && !/^HTTP \d+$/.test(error.rawMessage);
    throw hasNoIssuer ? new SetupError(error.rawMessage) : error;
  });
  if (!clientId) throw new SetupError(NO_CLIENT);
  const found = await api.auth.getOAuth2Metadata({});
  const endpoints = {
    issuer: found.issuer,
    authorization_endpoint: found.authorizationEndpoint,
    token_endpoint: found.tokenEndpoint,
    device_authorization_endpoint: found.deviceAuthorizationEndpoint,
  };
  return { endpoints, clientId, audience, scopes, redirectUri };
}

/** The code flow with PKCE. With `asksAgain`, a session that the issuer still has does not count. */
export function beginCodeFlow(settings: LoginSettings, { asksAgain = false } = {}) {
  return atIssuer(settings, async (issuer) => {
    const challenge: Challenge = { verifier: openid.randomPKCECodeVerifier(), state: openid.randomState() };
    const url = openid.buildAuthorizationUrl(issuer, {
      ...accessWanted(settings),
      ...(asksAgain && { prompt: "login" }),
      redirect_uri: settings.redirectUri,
      code_challenge: await openid.calculatePKCECodeChallenge(challenge.verifier),
      code_challenge_method: "S256",
      state: challenge.state,
    });
    return { url, challenge };
  });
}

/** `reply` is the query that the issuer sent the browser back with. */
export function finishCodeFlow(settings: LoginSettings, challenge: Challenge, reply: URLSearchParams): Promise<Login> {
  return atIssuer(settings, async (issuer) => {
    const url = new URL(`?${reply}`, settings.redirectUri);
    const checks = { pkceCodeVerifier: challenge.verifier, expectedState: challenge.state };
    return loginFrom(settings, await openid.authorizationCodeGrant(issuer, url, checks));
  });
}

/** Calls `tell` with where to go and what to enter there, and waits until the person has. */
export function runDeviceFlow(settings: LoginSettings, tell: (address: string, code: string) => void): Promise<Login> {
  return atIssuer(settings, async (issuer) => {
    if (!settings.endpoints.device_authorization_endpoint)
      throw new SetupError(`The issuer ${settings.endpoints.issuer} has no device flow.`);
    const begun = await openid.initiateDeviceAuthorization(issuer, accessWanted(settings));
    tell(begun.verification_uri_complete ?? begun.verification_uri, begun.user_code);
    return loginFrom(settings, await openid.pollDeviceAuthorizationGrant(issuer, begun));
  });
}

/** Undefined if the login has ended, and the person must log in again. */
export function renewLogin({ settings, refreshToken }: Login): Promise<Login | undefined> {
  return atIssuer(settings, async (issuer) => {
    if (!refreshToken) return undefined;
    try {
      const renewed = loginFrom(settings, await openid.refreshTokenGrant(issuer, refreshToken));
      return { ...renewed, refreshToken: renewed.refreshToken ?? refreshToken };
    } catch (error) {
      if (error instanceof openid.ResponseBodyError && error.error === "invalid_grant") return undefined;
      throw error;
    }
  });
}

/** Ends the refresh token at an issuer that offers that. Flyte's metadata does not say where, so the issuer is asked. */
export function revokeLogin({ settings, refreshToken }: Login): Promise<void> {
  return atIssuer(settings, async () => {
    if (!refreshToken) return;
    const { endpoints, clientId, clientSecret } = settings;
    const options = { execute: isPlainHttp(settings) ? [openid.allowInsecureRequests] : [] };
    const issuer = await openid.discovery(new URL(endpoints.issuer), clientId, clientSecret, undefined, options);
    if (issuer.serverMetadata().revocation_endpoint) await openid.tokenRevocation(issuer, refreshToken);
  });
}

/** Some issuers, such as Auth0, make a JWT for an API only when it is named. The others ignore the parameter. */
function accessWanted({ scopes, audience, clientId }: LoginSettings): Record<string, string> {
  return { scope: scopes.join(" "), ...(audience !== clientId && { audience }) };
}

/** The API verifies only JWTs for its audience. Where access tokens are opaque, as Google's are, the ID token can be one. */
function loginFrom(settings: LoginSettings, tokens: openid.TokenEndpointResponse): Login {
  const { audience, clientId } = settings;
  const token = [tokens.access_token, tokens.id_token].find((token) => token && audiencesOf(token).includes(audience));
  if (token) return { settings, token, refreshToken: tokens.refresh_token };
  throw new SetupError(
    `The issuer gave no JWT for the audience ${audience}. The operator must have it put that into access tokens, ` +
      `or set apps.auth.oidc.audience to ${clientId}, which makes ID tokens count.`,
  );
}

function audiencesOf(token: string): string[] {
  try {
    return [decodeJwt(token).aud ?? []].flat();
  } catch {
    return [];
  }
}

function isPlainHttp({ endpoints }: LoginSettings): boolean {
  return endpoints.issuer.startsWith("http:");
}

/** Whatever goes wrong in `talk` becomes a SetupError in plain words. */
async function atIssuer<T>(settings: LoginSettings, talk: (issuer: openid.Configuration) => Promise<T>): Promise<T> {
  try {
    const issuer = new openid.Configuration(settings.endpoints, settings.clientId, settings.clientSecret);
    if (isPlainHttp(settings)) openid.allowInsecureRequests(issuer);
    return await talk(issuer);
  } catch (error) {
    throw error instanceof SetupError ? error : new SetupError(explain(error, settings), { cause: error });
  }
}

function explain(error: unknown, { endpoints, clientId }: LoginSettings): string {
  const issuer = `The issuer ${endpoints.issuer}`;
  if (error instanceof openid.AuthorizationResponseError || error instanceof openid.ResponseBodyError) {
    const reason = error.error_description ? `${error.error}: ${error.error_description}` : error.error;
    if (error.error === "access_denied") return `${issuer} did not let you in (${reason}).`;
    if (error.error === "expired_token") return "The code has expired. Try again.";
    return `${issuer} refused the client ${clientId} (${reason}).`;
  }
  // This is how fetch reports every network failure. The library's own TypeErrors have a code.
  if (error instanceof TypeError && !("code" in error)) return `${issuer} cannot be reached.`;
  const detail = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return `${issuer} could not be used: ${messageOf(detail)}.`;
}
