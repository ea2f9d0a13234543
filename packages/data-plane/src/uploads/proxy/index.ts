import type { ServerContext } from "@flyte-apps/server";
import type { Settings } from "../../config.ts";
import type { KeyChecker } from "./authenticate.ts";

/** Serves the bucket to tenants' pods, if the settings ask for that. The S3 client is slow to load, and large. */
export async function serveBucket(settings: Settings, keys: KeyChecker, context: ServerContext, signal: AbortSignal) {
  const { bucket, proxy } = settings.uploads;
  if (!settings.tenants.enabled || !bucket || !proxy) return;
  const { runBucketProxy } = await import("./bucket-proxy.ts");
  if (!signal.aborted) await runBucketProxy({ settings, bucket, port: proxy.port, keys }, context, signal);
}
