import { bearerToken, type Logger, tokenDigest } from "@flyte-apps/server";
import { LRUCache } from "lru-cache";
import type { AuthSettings } from "../config.ts";
import { ANYONE, type Caller, unauthenticated } from "./caller.ts";
import { Issuer } from "./issuer.ts";
import { StaticTokens } from "./static-tokens.ts";

/** How long a verified JWT is trusted without a look at the issuer's keys, which may have been withdrawn. */
const VERIFIED_TTL_MS = 60_000;

/** Finds who sent a request, from its Authorization header. */
export class Authenticator {
  readonly isOpen: boolean;
  readonly issuer: Issuer | undefined;
  readonly #static: StaticTokens;
  readonly #verified = new LRUCache<string, Caller>({ max: 10_000, ttl: VERIFIED_TTL_MS });
  /** By header, for tokens that were valid, as hashing one would take a good part of a cached Get's time. */
  readonly #digests = new LRUCache<string, string>({ max: 1000 });

  constructor(settings: AuthSettings, logger: Logger) {
    this.isOpen = settings.open;
    this.issuer = settings.oidc && new Issuer(settings.oidc);
    this.#static = new StaticTokens(settings, logger);
  }

  close(): void {
    this.#static.close();
  }

  /** The caller, if that can be told without waiting. */
  known(authorization: string | null | undefined): Caller | undefined {
    if (this.isOpen) return ANYONE;
    if (!authorization) return undefined;
    const remembered = this.#digests.get(authorization);
    const digest = remembered ?? tokenDigest(bearerToken(authorization) ?? "");
    const caller = this.#static.callerOf(digest) ?? this.#verified.get(digest);
    if (caller && !remembered) this.#digests.set(authorization, digest);
    return caller?.expiresAt !== undefined && caller.expiresAt <= Date.now() ? undefined : caller;
  }

  /** Whether the header holds a token that is meant for this API, be it valid or not. */
  recognizes(authorization: string | undefined): boolean {
    const token = bearerToken(authorization);
    if (!token) return false;
    const digest = tokenDigest(token);
    return this.#static.wasEverHeld(digest) || this.#verified.has(digest) || !!this.issuer?.isNamedIn(token);
  }

  async authenticate(authorization: string | null): Promise<Caller> {
    const known = this.known(authorization);
    if (known) return known;
    const token = bearerToken(authorization);
    if (!token) throw unauthenticated("this server needs the header 'Authorization: Bearer TOKEN'");
    if (!this.issuer) throw unauthenticated("the bearer token is not valid");
    const caller = await this.issuer.verify(token);
    this.#verified.set(tokenDigest(token), caller);
    return caller;
  }
}
