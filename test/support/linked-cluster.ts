import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "@flyte-apps/cli/config";
import { startDataPlane } from "@flyte-apps/data-plane";
import { freePort } from "@flyte-apps/local-cluster";
import { createLogger, createServerContext, startServer } from "@flyte-apps/server";
import { onTestFinished } from "vitest";
import { newStore } from "./in-process.ts";
import { INTERNAL_TOKEN, scratchFolder } from "./servers.ts";
import { writeCertificate } from "./tls.ts";

/** A data plane on loopback with a link, and its entry for a hub. */
export async function startCluster(name, baseDomain = `${name}.test`) {
  const { ca, files } = writeCertificate();
  const link = { port: await freePort(), token: `the-token-of-the-link-to-${name}`, ...files };
  const config = loadConfig(undefined, { FLYTE_APPS_SERVER_HOST: "127.0.0.1" });
  Object.assign(config.internalApps, { clusterName: name, baseDomain, link });
  const context = createServerContext(config, createLogger("silent"));
  const server = await startServer(context, { port: 0, planes: [startDataPlane(context, newStore(), INTERNAL_TOKEN)] });
  onTestFinished(() => server.close());
  return {
    url: `http://127.0.0.1:${server.port}`,
    entry: { name, pools: ["gpu"], url: `https://127.0.0.1:${link.port}`, token: link.token, ca },
  };
}

export function writeClusters(clusters, file = join(scratchFolder(), "clusters.yaml")) {
  writeFileSync(file, JSON.stringify({ clusters, tenants: [{ projects: ["ml"], pools: ["gpu"] }] }));
  return file;
}
