import { createHmac, hash } from "node:crypto";

// Amazon's Signature Version 4 for S3, in a header. The proxy checks a pod's signature and then makes its own.

export interface Signable {
  method: string;
  /** Not percent-encoded, and nor is the query. */
  path: string;
  query: ReadonlyMap<string, string>;
  /** Those to sign, in lower case, with `host`, `x-amz-date` and `x-amz-content-sha256` among them. */
  headers: Record<string, string>;
}

/** What an Authorization header says. */
export interface Claim {
  accessKeyId: string;
  region: string;
  signedHeaders: string[];
  signature: string;
}

const ALGORITHM = "AWS4-HMAC-SHA256";
const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=([\w.-]+)\/\d{8}\/([\w-]*)\/s3\/aws4_request, ?SignedHeaders=([\w;.-]+), ?Signature=([\da-f]{64})$/;

export function readClaim(authorization: string): Claim | undefined {
  const [, accessKeyId, region = "", signedHeaders = "", signature = ""] = AUTHORIZATION.exec(authorization) ?? [];
  return accessKeyId ? { accessKeyId, region, signedHeaders: signedHeaders.split(";"), signature } : undefined;
}

export function authorizationOf(request: Signable, accessKeyId: string, secret: string, region: string): string {
  const credential = [accessKeyId, ...scopeOf(request, region)].join("/");
  const names = Object.keys(request.headers).sort().join(";");
  return `${ALGORITHM} Credential=${credential}, SignedHeaders=${names}, Signature=${signatureOf(request, secret, region)}`;
}

export function signatureOf(request: Signable, secret: string, region: string): string {
  const { method, path, query, headers } = request;
  const names = Object.keys(headers).sort();
  const canonical = [
    method,
    encodePath(path),
    encodeQuery(query),
    ...names.map((name) => `${name}:${headers[name]?.trim().replace(/\s+/g, " ")}`),
    "",
    names.join(";"),
    headers["x-amz-content-sha256"],
  ].join("\n");
  const scope = scopeOf(request, region);
  const text = [ALGORITHM, headers["x-amz-date"], scope.join("/"), hash("sha256", canonical)].join("\n");
  let key = Buffer.from(`AWS4${secret}`);
  for (const part of [...scope, text]) key = createHmac("sha256", key).update(part).digest();
  return key.toString("hex");
}

function scopeOf({ headers }: Signable, region: string): string[] {
  return [headers["x-amz-date"]?.slice(0, 8) ?? "", region, "s3", "aws4_request"];
}

export function encodePath(path: string): string {
  return path.split("/").map(encode).join("/");
}

export function encodeQuery(query: ReadonlyMap<string, string>): string {
  const pairs = Array.from(query, ([name, value]) => [encode(name), encode(value)] as const);
  return pairs
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map((pair) => pair.join("="))
    .join("&");
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function toAmzDate(ms: number): string {
  return new Date(ms).toISOString().replace(/[-:]|\.\d+/g, "");
}

/** NaN if the text is no such date. */
export function fromAmzDate(text: string): number {
  const parts = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;
  return parts.test(text) ? Date.parse(text.replace(parts, "$1-$2-$3T$4:$5:$6Z")) : Number.NaN;
}
