import { timingSafeEqual } from "node:crypto";
import { holderOf } from "../../model/bucket-key.ts";
import type { Tenant } from "../../model/tenancy.ts";
import { accessDenied, S3Error } from "./s3-error.ts";
import type { S3Request } from "./s3-request.ts";
import { fromAmzDate, readClaim, signatureOf } from "./signature.ts";

export interface KeyChecker {
  /** Whether there is a key of this id, and `fits` its secret. */
  check(accessKeyId: string, fits: (secret: string) => boolean): Promise<boolean>;
}

/** As at Amazon. */
const MAX_SKEW_MS = 15 * 60_000;

/** The tenant whose key signed a request. */
export async function authenticate(request: S3Request & { path: string }, keys: KeyChecker): Promise<Tenant> {
  const claim = readClaim(request.headers.authorization ?? "");
  if (!claim) throw accessDenied("a request needs an Authorization header with Signature Version 4");
  const { accessKeyId, region, signedHeaders } = claim;
  const mustSign = Object.keys(request.headers).filter((name) => name.startsWith("x-amz-"));
  const unsigned = ["host", "x-amz-date", "x-amz-content-sha256", ...mustSign].find(
    (name) => !signedHeaders.includes(name),
  );
  if (unsigned) throw accessDenied(`the header ${unsigned} must be signed`);
  const age = Date.now() - fromAmzDate(request.headers["x-amz-date"] ?? "");
  if (!(Math.abs(age) <= MAX_SKEW_MS))
    throw new S3Error(403, "RequestTimeTooSkewed", "x-amz-date must be within 15 minutes of the server's time");

  const sent = new Map(Object.entries(request.headers));
  const headers = Object.fromEntries(signedHeaders.map((name) => [name, sent.get(name) ?? ""]));
  const fits = (secret: string) =>
    timingSafeEqual(Buffer.from(signatureOf({ ...request, headers }, secret, region)), Buffer.from(claim.signature));
  const holder = holderOf(accessKeyId);
  if (holder && (await keys.check(accessKeyId, fits))) return holder.tenant;
  // One answer for an unknown key and a wrong signature, so that nobody learns which tenants there are.
  throw new S3Error(403, "SignatureDoesNotMatch", "the key is unknown or revoked, or the signature is wrong");
}
