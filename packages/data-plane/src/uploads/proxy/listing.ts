import { decode } from "./s3-request.ts";
import { escapeXml, textsOf } from "./xml.ts";

const TOKEN = /<NextContinuationToken>[^<]*<\/NextContinuationToken>/;

/**
 * Gives a page of a listing the key to go on from as its continuation token. The store's own tokens cannot be passed
 * back to it: we cannot tell what an opaque one means, and SeaweedFS follows a made-up one out of the prefix.
 */
export function withOwnToken(page: string, prefix: string): string {
  const [given] = textsOf(page, "NextContinuationToken");
  if (!given) return page;
  const token = given.startsWith(prefix) ? given : lastEntryOf(page);
  return page.replace(TOKEN, () => `<NextContinuationToken>${escapeXml(token)}</NextContinuationToken>`);
}

/** Amazon orders keys and folders together, by their bytes. */
function lastEntryOf(page: string): string {
  const isEncoded = textsOf(page, "EncodingType").includes("url");
  const entries = [...textsOf(page, "Key"), ...textsOf(page, "Prefix")].map((entry) =>
    Buffer.from(isEncoded ? decode(entry.replaceAll("+", " ")) : entry),
  );
  return String(entries.sort(Buffer.compare).at(-1) ?? "");
}
