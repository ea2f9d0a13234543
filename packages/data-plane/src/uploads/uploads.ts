import { durationMs, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService, RevisionTemplate } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { invalid, messageOf, quote } from "@flyte-apps/shared";
import type { CreateUploadLocationRequest } from "@flyte-apps/shared/api";
import type { Settings } from "../config.ts";
import { tenantFolder } from "../model/bucket-folders.ts";
import { type Tenant, tenantKey } from "../model/tenancy.ts";
import { isPlainPath, NAMED_FOLDERS, uploadKey } from "./upload-key.ts";
import { tooLargeUpload, type UploadStore } from "./upload-store.ts";

const DEFAULT_SECONDS = 900;
const MAX_SECONDS = 3600;
/** The flags by which `fserve` gets an app's code. */
const BUNDLE_FLAGS = ["--tgz", "--pkl"];

/** The rules of uploading, whichever store keeps the files. */
export class Uploads {
  readonly #store: Promise<UploadStore | undefined>;
  readonly #settings: Settings["uploads"];
  readonly #home: string;
  readonly #logger: Logger;

  /** Without a store of the caller's, it is the configured bucket, if there is one. */
  constructor({ uploads: settings, namespace }: Settings, logger: Logger, store?: UploadStore) {
    this.#settings = settings;
    this.#home = namespace;
    this.#logger = logger;
    const { bucket } = settings;
    // The S3 client is slow to load, and large.
    const openBucket = async () =>
      bucket ? new (await import("./bucket.ts")).Bucket({ ...settings, bucket }) : undefined;
    this.#store = store ? Promise.resolve(store) : openBucket();
  }

  async createLocation(request: CreateUploadLocationRequest) {
    const key = uploadKey(request);
    const store = await this.#store;
    if (!store) {
      throw new ConnectError(
        "this server has no bucket for uploads. Ask its operator to set uploads.bucket in the chart (internalApps.uploads.bucket), or put the code in the image, give the app a command and use --copy-style none",
        Code.FailedPrecondition,
      );
    }
    const { maxMegabytes } = this.#settings;
    if (request.contentLength < 0) throw invalid("content_length", "must not be negative");
    if (request.contentLength > maxMegabytes * 2 ** 20) throw invalid("content_length", tooLargeUpload(maxMegabytes));
    const asked = request.expiresIn ? durationMs(request.expiresIn) / 1000 : 0;
    if (asked < 0) throw invalid("expires_in", "must not be negative");
    const seconds = Math.min(Math.ceil(asked) || DEFAULT_SECONDS, MAX_SECONDS);
    const md5 = Buffer.from(request.contentMd5);
    if (request.filenameRoot) await this.#claimInNamedFolder(store, key, request.filenameRoot, md5.toString("hex"));
    const expiresAt = timestampFromMs(Date.now() + seconds * 1000);
    const { url, headers } = await store.sign(key, md5, seconds);
    return { signedUrl: url, headers, nativeUrl: store.baseUrl + key, expiresAt };
  }

  /**
   * Refuses an app whose code is known to be gone. A store that cannot say holds up no deploy. In a tenant's namespace
   * the code of any other tenant counts as gone, and the store is not asked about it.
   */
  async requireBundle(tenant: Tenant, { metadata, spec }: KService): Promise<void> {
    const owner = (metadata.namespace ?? this.#home) === this.#home ? undefined : tenant;
    const store = await this.#store;
    const url = spec && bundleOf(spec.template);
    if (!store || !url?.startsWith(store.baseUrl)) return;
    const key = url.slice(store.baseUrl.length);
    const mayRead = !owner || (key.startsWith(tenantFolder(owner)) && isPlainPath(key));
    if (mayRead && (await this.#mayHave(store, key))) return;
    const orForeign = owner ? `, or was not uploaded for ${tenantKey(owner)}` : "";
    throw new ConnectError(
      `the code bundle ${url} is gone${orForeign}. Flyte's SDK remembers an upload for a day: run \`flyte delete local-cache\`, and deploy the code again`,
      Code.FailedPrecondition,
    );
  }

  #mayHave(store: UploadStore, key: string): Promise<boolean> {
    return store.has(key).catch((error) => {
      this.#logger.warn({ error: messageOf(error) }, "cannot check that an app's code bundle exists");
      return true;
    });
  }

  /** Every other key holds the MD5 of its content, so only these can be asked for with different content. */
  async #claimInNamedFolder(store: UploadStore, key: string, root: string, md5: string): Promise<void> {
    // The SDK finds a folder's URL by cutting a file's off after the first place where the root stands.
    const url = store.baseUrl + key;
    const before = url.slice(0, url.indexOf(`/${NAMED_FOLDERS}/`, store.baseUrl.length) + `/${NAMED_FOLDERS}/`.length);
    if (url.indexOf(root) < before.length)
      throw invalid("filename_root", "is part of the store's own address too; choose a longer name", root);
    if ((await store.claim(key, md5)) !== md5) {
      throw new ConnectError(
        `${quote(key.slice(key.lastIndexOf("/") + 1))} is in the folder ${quote(root)} already, with other content. Uploads never replace a file, and Flyte's SDK drops the subfolders from their names`,
        Code.AlreadyExists,
      );
    }
  }
}

function bundleOf({ spec }: RevisionTemplate): string | undefined {
  const words = spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
  const urls = words.flatMap((word, at) => {
    const [flag = "", ...value] = word.split("=");
    if (!BUNDLE_FLAGS.includes(flag)) return [];
    return value.length > 0 ? [value.join("=")] : words.slice(at + 1, at + 2);
  });
  // `fserve` takes the last one.
  return urls.at(-1);
}
