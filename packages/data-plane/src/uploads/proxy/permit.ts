import { hash } from "node:crypto";
import type { TenantFolders } from "../../model/bucket-folders.ts";
import { isPlainPath } from "../upload-key.ts";
import { accessDenied, badRequest, S3Error } from "./s3-error.ts";
import { decode, type S3Request, splitAt } from "./s3-request.ts";
import { encodePath } from "./signature.ts";
import { escapeXml, textsOf, XML_HEAD } from "./xml.ts";

// What a tenant may ask of the bucket. The store gets a new request, built only from the parts that are checked here,
// so it cannot read one in another way than we did.

type Access = "read" | "write";

interface Operation {
  method: string;
  /** The parameter that tells it from others with its method. */
  marker?: string;
  parameters: string[];
  access: Access;
}

/** Everything that can be asked about one object. Any other parameter selects another operation, such as `acl`. */
const OBJECT_OPERATIONS: Operation[] = [
  { method: "GET", marker: "uploadId", parameters: ["max-parts", "part-number-marker"], access: "write" },
  { method: "GET", parameters: ["partNumber"], access: "read" },
  { method: "HEAD", parameters: ["partNumber"], access: "read" },
  { method: "PUT", marker: "uploadId", parameters: ["partNumber"], access: "write" },
  { method: "PUT", parameters: [], access: "write" },
  { method: "POST", marker: "uploads", parameters: [], access: "write" },
  { method: "POST", marker: "uploadId", parameters: [], access: "write" },
  { method: "DELETE", marker: "uploadId", parameters: [], access: "write" },
  { method: "DELETE", parameters: [], access: "write" },
];

/** Each says where a listing starts. */
const LIST_POSITIONS = ["marker", "start-after", "continuation-token"];
const LIST_PARAMETERS = ["list-type", "prefix", "delimiter", "max-keys", "encoding-type", "fetch-owner"];

const PASSED_HEADERS =
  /^(cache-control|content-(disposition|encoding|language|length|md5|type)|expires|range|if-(none-)?match|if-(un)?modified-since|x-amz-(meta-.+|checksum-.+|sdk-checksum-algorithm|content-sha256|decoded-content-length|trailer|mp-object-size|metadata-directive|copy-source-range))$/;
/** These are about the pod's own signature or client. Any other `x-amz-` header asks for something, such as an ACL. */
const DROPPED_HEADERS = ["x-amz-date", "x-amz-security-token", "x-amz-user-agent", "x-amz-te"];
/** A body whose chunks are each signed with the pod's key would mean nothing to the store. */
const PAYLOAD_HASH = /^([\da-f]{64}|UNSIGNED-PAYLOAD|STREAMING-UNSIGNED-PAYLOAD-TRAILER)$/;
const MAX_DELETED_KEYS = 1000;

/** With any other method a body could reach the store unframed, and pass for a second request. */
export function hasBody(method: string): boolean {
  return method === "PUT" || method === "POST";
}

export function isListing({ method, key }: S3Request): boolean {
  return method === "GET" && key === "";
}

export function isBulkDelete({ method, key, query }: S3Request): boolean {
  return method === "POST" && key === "" && query.has("delete");
}

/** The request to send to the store. Throws for one that the tenant may not make. */
export function permit(request: S3Request, folders: TenantFolders): S3Request {
  const { method, bucket, key } = request;
  // Amazon's clients name the operation in `x-id`, and no store reads it.
  const query = new Map([...request.query].filter(([name]) => name !== "x-id"));
  if (isListing(request)) {
    const headers = passedHeaders(request, folders);
    return { method, bucket, key, headers, query: listingQuery(bucket, query, folders) };
  }
  const operation = OBJECT_OPERATIONS.find((it) => it.method === method && (!it.marker || query.has(it.marker)));
  if (!operation || key === "") throw notOffered();
  requireAccess(bucket, key, operation.access, folders);
  for (const name of query.keys())
    if (name !== operation.marker && !operation.parameters.includes(name)) throw notOffered();
  // A store may take the id for a folder's name.
  if (!/^(?!\.\.?$)[\w.~=+-]+$/.test(query.get("uploadId") ?? "none"))
    throw badRequest("uploadId is not an upload's id");
  return { method, bucket, key, query, headers: passedHeaders(request, folders) };
}

/** Flyte's SDK deletes even a single object this way. The keys are in the body, so the store gets a new one. */
export function permitBulkDelete({ method, bucket }: S3Request, sent: string, folders: TenantFolders) {
  const keys = textsOf(sent, "Key");
  const isPlain = keys.length === sent.split(/<Object\b/).length - 1 && !sent.includes("<VersionId");
  if (!isPlain || keys.length === 0 || keys.length > MAX_DELETED_KEYS)
    throw new S3Error(
      400,
      "MalformedXML",
      `a delete must name 1 to ${MAX_DELETED_KEYS} objects, each by its key alone`,
    );
  for (const key of keys) requireAccess(bucket, key, "write", folders);
  const objects = keys.map((key) => `<Object><Key>${escapeXml(key)}</Key></Object>`).join("");
  const quiet = textsOf(sent, "Quiet").includes("true");
  const body = Buffer.from(
    `${XML_HEAD}<Delete xmlns="http://s3.amazonaws.com/doc/2006-03-01/">${objects}<Quiet>${quiet}</Quiet></Delete>`,
  );
  const headers = {
    "content-length": String(body.length),
    "content-md5": hash("md5", body, "base64"),
    "content-type": "application/xml",
    "x-amz-content-sha256": hash("sha256", body),
  };
  return { request: { method, bucket, key: "", query: new Map([["delete", ""]]), headers }, body };
}

/** Our continuation tokens are keys, so that they can be checked. See `withOwnToken`. */
function listingQuery(bucket: string, asked: Map<string, string>, folders: TenantFolders): Map<string, string> {
  const prefix = asked.get("prefix") ?? "";
  requireAccess(bucket, prefix, "read", folders);
  const query = new Map<string, string>();
  for (const [name, value] of asked) {
    if (LIST_PARAMETERS.includes(name)) query.set(name, value);
    else if (!LIST_POSITIONS.includes(name)) throw notOffered();
  }
  const position = LIST_POSITIONS.map((name) => asked.get(name)).findLast(Boolean);
  // A position before the prefix leaves nothing out.
  if (!position || position < prefix) return query;
  // SeaweedFS lists the folder that a position lies in, whatever the prefix says.
  requireAccess(bucket, position, "read", folders);
  return query.set(asked.get("list-type") === "2" ? "start-after" : "marker", position);
}

function passedHeaders({ method, headers }: S3Request, folders: TenantFolders): Record<string, string> {
  if (!PAYLOAD_HASH.test(headers["x-amz-content-sha256"] ?? ""))
    throw new S3Error(501, "NotImplemented", "signed chunks are not supported; sign the whole body, or none of it");
  const passed: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    if (name === "content-length" && !hasBody(method)) continue;
    if (PASSED_HEADERS.test(name)) passed[name] = value;
    else if (name === "x-amz-copy-source" && method === "PUT") passed[name] = copySource(value, folders);
    else if (name.startsWith("x-amz-") && !DROPPED_HEADERS.includes(name))
      throw accessDenied(`an app's key does not allow the header ${name}`);
  }
  return passed;
}

function copySource(header: string, folders: TenantFolders): string {
  if (header.includes("?")) throw notOffered();
  const [bucket, key] = splitAt(decode(header).replace(/^\//, ""), "/");
  requireAccess(bucket, key, "read", folders);
  return encodePath(`${bucket}/${key}`);
}

/** The answer never depends on what the store holds, so it tells nothing of other tenants. */
function requireAccess(bucket: string, key: string, access: Access, { uploads, data }: TenantFolders): void {
  const url = `s3://${bucket}/${key}`;
  const open = [...(access === "read" ? [uploads] : []), ...(data?.startsWith("s3://") ? [data] : [])];
  if (!open.some((folder) => url.startsWith(folder))) {
    const rights = `read ${uploads}${data?.startsWith("s3://") ? `, and read and write ${data}` : ""}`;
    throw accessDenied(`this app's key may only ${rights}`);
  }
  // A store that decodes a name once too often must not find its way up either.
  const decodedAgain = key.replace(/%2e/gi, ".").replace(/%2f|%5c/gi, "/");
  const climbs = decodedAgain.split("/").includes("..");
  if (climbs || !isPlainPath(key.replace(/\/$/, "")))
    throw badRequest('a key must have no empty name, ".", "..", backslash or control character');
}

function notOffered(): S3Error {
  return accessDenied("an app's key allows getting, listing, putting, copying and deleting objects, and nothing else");
}
