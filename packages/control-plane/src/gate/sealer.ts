import { hkdfSync } from "node:crypto";
import { EncryptJWT, type JWTPayload, jwtDecrypt } from "jose";

/** Encrypts what the gate gives a browser to hold, so that any replica can trust it with no store. */
export class Sealer {
  readonly #key: Uint8Array;

  /** Nothing sealed under one `context` opens under another. */
  constructor(secret: string, context: string) {
    this.#key = new Uint8Array(hkdfSync("sha256", secret, context, "flyte-apps gate", 32));
  }

  /** The result opens only for the same `purpose`. */
  seal(purpose: string, content: object, lifetimeMs: number): Promise<string> {
    return new EncryptJWT({ ...content })
      .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
      .setAudience(purpose)
      .setExpirationTime(new Date(Date.now() + lifetimeMs))
      .encrypt(this.#key);
  }

  /** Undefined if it is missing, altered, expired or for another purpose. `exp` is in seconds since 1970. */
  async open<T>(purpose: string, sealed: string | null | undefined): Promise<(T & { exp: number }) | undefined> {
    if (!sealed) return undefined;
    const checks = { audience: purpose, keyManagementAlgorithms: ["dir"], contentEncryptionAlgorithms: ["A256GCM"] };
    return jwtDecrypt<T & JWTPayload & { exp: number }>(sealed, this.#key, checks).then(
      ({ payload }) => payload,
      () => undefined,
    );
  }
}
