import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { Logger, ServerContext } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";
import type { Settings } from "../../config.ts";
import { foldersOf, type TenantFolders } from "../../model/bucket-folders.ts";
import { tenantKey } from "../../model/tenancy.ts";
import { authenticate, type KeyChecker } from "./authenticate.ts";
import { withOwnToken } from "./listing.ts";
import { hasBody, isBulkDelete, isListing, permit, permitBulkDelete } from "./permit.ts";
import { accessDenied, S3Error } from "./s3-error.ts";
import { readRequest, type S3Request } from "./s3-request.ts";
import { IDLE_MS, StoreClient } from "./store-client.ts";
import { TenantSlots } from "./tenant-slots.ts";
import { textsOf } from "./xml.ts";

/** A thousand keys of a kilobyte each, with their markup. */
const MAX_DELETE_BYTES = 1.2 * 2 ** 20;
const MAX_ANSWER_BYTES = 8 * 2 ** 20;
/** Longer than Caddy keeps an idle connection, so that we never close one under its next request. */
const KEEP_ALIVE_MS = 130_000;
/** Clients send a request again that a shutdown broke off. */
const DRAIN_MS = 5000;
const NO_BODY = Buffer.alloc(0);
const ANSWER_HEADERS =
  /^(accept-ranges|cache-control|content-.+|etag|expires|last-modified|x-amz-(meta-.+|checksum-.+|mp-parts-count|request-id|version-id))$/;

/**
 * Serves S3 to tenants' pods until the signal aborts. Each tenant has a key that only we know, and gets its own folders
 * of the bucket with it. So isolation asks nothing of the store, and no key expires under a running pod.
 */
export async function runBucketProxy(
  { settings, bucket, port, keys }: { settings: Settings; bucket: string; port: number; keys: KeyChecker },
  { config, logger, metrics }: ServerContext,
  signal: AbortSignal,
): Promise<void> {
  const store = new StoreClient({ ...settings.uploads, bucket });
  const slots = new TenantSlots();
  const results = { passed: 0, refused: 0, failed: 0 };
  metrics.tally("bucket_proxy_requests_total", "Pods' requests to the bucket", "result", results);

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.once("close", () => gone.abort());
    try {
      const request = readRequest(incoming);
      const tenant = await authenticate(request, keys);
      await slots.take(tenantKey(tenant), gone.signal);
      await passOn(request, incoming, response, { store, folders: foldersOf(tenant, settings), signal: gone.signal });
      results.passed++;
    } catch (error) {
      if (gone.signal.aborted) return;
      results[error instanceof S3Error ? "refused" : "failed"]++;
      refuse(response, error instanceof S3Error ? error : unavailable(error, logger));
    } finally {
      // An answer can come before the body has ended, and many clients read none before they have sent all.
      incoming.unpipe().resume();
    }
  }

  // A large file may take any time, as long as it moves.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: KEEP_ALIVE_MS }, serve);
  server.setTimeout(IDLE_MS);
  server.on("error", (error) => logger.error({ port, error: messageOf(error) }, "cannot serve the bucket"));
  server.listen(port, config.apps.server.host);
  await once(signal, "abort");
  const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(cutOff);
  store.close();
}

async function passOn(
  request: S3Request,
  incoming: IncomingMessage,
  response: ServerResponse,
  { store, folders, signal }: { store: StoreClient; folders: TenantFolders; signal: AbortSignal },
): Promise<void> {
  const onward = isBulkDelete(request)
    ? permitBulkDelete(request, await readText(incoming, MAX_DELETE_BYTES), folders)
    : { request: permit(request, folders), body: hasBody(request.method) ? incoming : NO_BODY };
  const answer = await store.send(onward.request, onward.body, signal);
  const { statusCode = 502 } = answer;
  if (statusCode >= 400) return refuse(response, refusalIn(statusCode, await readText(answer, MAX_ANSWER_BYTES)));
  const headers = Object.fromEntries(Object.entries(answer.headers).filter(([name]) => ANSWER_HEADERS.test(name)));
  if (isListing(request) && statusCode === 200) {
    const page = withOwnToken(await readText(answer, MAX_ANSWER_BYTES), request.query.get("prefix") ?? "");
    response.writeHead(200, { ...headers, "content-length": Buffer.byteLength(page) }).end(page);
  } else {
    await pipeline(answer, response.writeHead(statusCode, headers));
  }
}

/** The rest of a store's error can quote our own request, with its session token. */
function refusalIn(status: number, xml: string): S3Error {
  if (status === 401 || status === 403)
    return accessDenied("the store refuses the data plane itself; `flyte-apps doctor` says why");
  return new S3Error(status, textsOf(xml, "Code")[0] ?? "UnknownError", textsOf(xml, "Message")[0] ?? "");
}

async function readText(message: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new S3Error(400, "MaxMessageLengthExceeded", "the list of keys is too long");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Clients try again after this. Its cause can name the store's address or our credentials' source, so it is only logged. */
function unavailable(error: unknown, logger: Logger): S3Error {
  logger.warn({ error: messageOf(error) }, "cannot pass a pod's request on to the bucket");
  return new S3Error(503, "ServiceUnavailable", "the data plane cannot reach the bucket or check the key; see its log");
}

function refuse(response: ServerResponse, error: S3Error): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(error.status, { "content-type": "application/xml" }).end(error.xml);
}
