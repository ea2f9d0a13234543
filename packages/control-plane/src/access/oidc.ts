import { Code, ConnectError } from "@connectrpc/connect";
import { type Config, messageOf, unavailable } from "@flyte-apps/shared";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { Caller } from "./caller.ts";

type OidcSettings = NonNullable<Config["apps"]["auth"]["oidc"]>;

const FETCH_TIMEOUT_MS = 5000;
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
      throw new ConnectError(`the bearer token is not valid: ${messageOf(error)}`, Code.Unauthenticated);
    }
  };
}

async function findKeys({ issuer, jwksUrl }: OidcSettings): Promise<JWTVerifyGetKey> {
  const discover = async () => {
    const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
    const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    return ((await response.json()) as { jwks_uri: string }).jwks_uri;
  };
  return createRemoteJWKSet(new URL(jwksUrl ?? (await discover())), { timeoutDuration: FETCH_TIMEOUT_MS });
}

/** A token without the projects claim has no project: an issuer's other users get nothing by default. */
function callerIn(claims: JWTPayload, { projectsClaim, readOnlyClaim }: OidcSettings): Caller {
  if (typeof claims.sub !== "string" || claims.sub === "") throw new Error('its "sub" claim is empty');
  const claimed = claims[projectsClaim];
  const projects = Array.isArray(claimed)
    ? claimed.map(String)
    : typeof claimed === "string"
      ? claimed.split(/[\s,]+/)
      : [];
  return {
    subject: claims.sub,
    readOnly: ![undefined, false, "false"].includes(claims[readOnlyClaim] as string),
    projects: projects.includes("*") ? undefined : new Set(projects),
    expiresAt: ((claims.exp ?? 0) + CLOCK_SKEW_SECONDS) * 1000,
  };
}
