import { createClient } from "@connectrpc/connect";
import { loadConfig } from "@flyte-apps/cli/config";
import { startDataPlane } from "@flyte-apps/data-plane";
import { knativeAdmission, MemoryCluster } from "@flyte-apps/local-cluster";
import { createLogger, createServerContext } from "@flyte-apps/server";
import { AppAdminService, AppLogsService, AppService, DataProxyService, SecretService } from "@flyte-apps/shared/api";
import { FeedService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/feed_pb";
import { expect, onTestFinished, vi } from "vitest";
import { wrapCluster } from "./wrap-cluster.ts";

/**
 * A data plane on a cluster that only stores, so the test decides what Knative and the kubelet do.
 * `overrides` replace the cluster's methods in every namespace, and get the store in that namespace as `this`.
 * `writes` lists those that the data plane has made.
 */
export async function dataPlaneInProcess({ store = newStore(), overrides = {}, env = {}, local = {} } = {}) {
  const writes: string[] = [];
  const logLines: string[] = [];
  const cluster = wrapCluster(store, (method, view) => {
    const call = (overrides[method] ?? view[method]).bind(view);
    if (!["create", "update", "patch", "delete"].includes(method)) return call;
    return async (...args) => {
      const answer = await call(...args);
      if (!args.at(-1)?.dryRun) writes.push(`${method} ${args[0]}`);
      return answer;
    };
  });
  const logger = createLogger("info", { write: (line) => logLines.push(line) });
  const plane = startDataPlane(createServerContext(loadConfig(undefined, env), logger), cluster, "unused", local);
  onTestFinished(() => plane.close());
  await vi.waitFor(() => expect(plane.unreadyReason()).toBeUndefined());
  const apps = createClient(AppService, plane.transport);
  return {
    store,
    writes,
    logLines,
    apps,
    logs: createClient(AppLogsService, plane.transport),
    admin: createClient(AppAdminService, plane.transport),
    secrets: createClient(SecretService, plane.transport),
    dataProxy: createClient(DataProxyService, plane.transport),
    feed: createClient(FeedService, plane.transport),
    transport: plane.transport,
    handle: plane.handle,
    close: plane.close,
    get: async (id) => (await apps.get({ identifier: { case: "appId", value: id } })).app,
  };
}

export function newStore(allowZeroInitialScale = true) {
  return new MemoryCluster({ namespace: "flyte", admit: knativeAdmission({ allowZeroInitialScale }) });
}
