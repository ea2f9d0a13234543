import type { IncomingMessage } from "node:http";
import { badRequest } from "./s3-error.ts";

/** A path-style request to S3, with nothing percent-encoded. */
export interface S3Request {
  method: string;
  bucket: string;
  /** Empty for a request about the bucket itself. */
  key: string;
  query: ReadonlyMap<string, string>;
  headers: Record<string, string>;
}

/** `path` is as the client signed it, which may end in a slash after the bucket. */
export function readRequest({ method = "", url = "", headers }: IncomingMessage): S3Request & { path: string } {
  const [rawPath, rawQuery] = splitAt(url, "?");
  if (!rawPath.startsWith("/")) throw badRequest("the request's target must be a path");
  const path = decode(rawPath);
  const [bucket, key] = splitAt(path.slice(1), "/");
  const query = new Map<string, string>();
  for (const pair of rawQuery.split("&").filter(Boolean)) {
    const [name = "", value = ""] = splitAt(pair.replaceAll("+", " "), "=").map(decode);
    if (query.has(name)) throw badRequest("a parameter is given twice");
    query.set(name, value);
  }
  const texts = Object.entries(headers).map(([name, value]) => [name, String(value)]);
  return { method, path, bucket, key, query, headers: Object.fromEntries(texts) };
}

export function splitAt(text: string, separator: string): [before: string, after: string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

export function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badRequest("a name is not percent-encoded UTF-8");
  }
}
