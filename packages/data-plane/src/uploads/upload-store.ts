import type { HttpHandler } from "@flyte-apps/server";

export interface SignedUpload {
  url: string;
  /** To be sent with the PUT. */
  headers: Record<string, string>;
}

/** Where uploaded files are kept. Nothing is ever removed from it, so a bundle outlives every version that names it. */
export interface UploadStore {
  /** A file's URL for apps is this and its key. */
  readonly baseUrl: string;
  /** A URL that takes content with this MD5 for this long. Its PUT can be repeated, and leaves a stored file as it is. */
  sign(key: string, md5: Buffer, seconds: number): Promise<SignedUpload>;
  has(key: string): Promise<boolean>;
  /**
   * Keeps a key for content with this MD5, in hex, unless it is kept for other content already. Resolves to the MD5
   * that has the key. Of two callers at the same moment, one wins.
   */
  claim(key: string, md5: string): Promise<string>;
  /** Serves the signed URLs, if the store has no server of its own. */
  handle?: HttpHandler;
}

export function tooLargeUpload(maxMegabytes: number): string {
  return `the file is larger than ${maxMegabytes} MiB (internalApps.uploads.maxMegabytes)`;
}
