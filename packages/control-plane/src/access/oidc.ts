import { ConnectError } from "@connectrpc/connect";
import { messageOf, quote, unavailable } from "@flyte-apps/shared";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { ControlPlaneSettings } from "../config.ts";
import { type Caller, unauthenticated } from "./caller.ts";

type OidcSettings = NonNullable<ControlPlaneSettings["auth"]["oidc"]>;

const FETCH_TIMEOUT_MS = 5000;
/** An unknown key id fetches the keys again, at most this often. It is also how long a new key can be refused. */
const REFETCH_AFTER_MS = 5000;
const CLOCK_SKEW_SECONDS = 30;

/** Checks JWTs against an issuer's published keys. */
export function oidcVerifier(settings: OidcSettings): (token: string) => Promise<Caller> {
  const { issuer, audience } = settings;
  let keySet: Promise<JWTVerifyGetKey> | undefined;

  const getKey: JWTVerifyGetKey = async (header, token) => {
    keySet ??= findKeys(settings).catch((error) => {
      keySet = undefined;
      throw error;
    });
    try {
      return await (await keySet)(header, token);
    } catch (error) {
      const tokensFault = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (tokensFault.some((type) => error instanceof type)) throw error;
      throw unavailable(`cannot get the keys of ${issuer}: ${messageOf(error)}`);
    }
  };

  return async (token) => {
    try {
      const rules = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_SKEW_SECONDS };
      return callerIn((await jwtVerify(token, getKey, rules)).payload, settings);
    } catch (error) {
      if (error instanceof ConnectError) throw error;
      throw unauthenticated(`the bearer token is not valid: ${messageOf(error)}`);
    }
  };
}

async function findKeys({ issuer, jwksUrl }: OidcSettings): Promise<JWTVerifyGetKey> {
  const timing = { timeoutDuration: FETCH_TIMEOUT_MS, cooldownDuration: REFETCH_AFTER_MS };
  return createRemoteJWKSet(jwksUrl ? new URL(jwksUrl) : await discoverKeysUrl(issuer), timing);
}

async function discoverKeysUrl(issuer: string): Promise<URL> {
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS), redirect: "manual" });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const found = (await response.json()) as { issuer?: unknown; jwks_uri?: unknown };
  if (found.issuer !== issuer)
    throw new Error(`it calls itself ${quote(String(found.issuer))}; apps.auth.oidc.issuer must be exactly that`);
  const keys = URL.parse(String(found.jwks_uri));
  // Keys that come in the clear would undo the issuer's TLS.
  if (keys?.protocol === "https:" || keys?.protocol === new URL(issuer).protocol) return keys;
  throw new Error(`${url} has no https URL in jwks_uri`);
}

/** A token without the projects claim has no project: an issuer's other users get nothing by default. */
function callerIn(claims: JWTPayload, { projectsClaim, readOnlyClaim }: OidcSettings): Caller {
  if (typeof claims.sub !== "string" || claims.sub === "") throw new Error('its "sub" claim is empty');
  const claimed = claims[projectsClaim];
  const listed: unknown[] =
    typeof claimed === "string" ? claimed.split(/[\s,]+/) : Array.isArray(claimed) ? claimed : [];
  const projects = listed.filter((project) => typeof project === "string");
  return {
    subject: claims.sub,
    readOnly: ![undefined, false, "false"].includes(claims[readOnlyClaim] as string),
    projects: projects.includes("*") ? undefined : new Set(projects),
    // jose counts whole seconds.
    expiresAt: (Math.ceil(claims.exp ?? 0) + CLOCK_SKEW_SECONDS) * 1000,
  };
}
