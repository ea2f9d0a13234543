import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { startLocalCluster } from "@flyte-apps/local-cluster";
import { createServerContext, startServer, startTracing } from "@flyte-apps/server";
import { appKey, messageOf, SetupError } from "@flyte-apps/shared";
import { type App, AppService, Status_DeploymentStatus as Phase, phaseOf, verdictOf } from "@flyte-apps/shared/api";
import { readAppFiles } from "../app-file.ts";
import { type Config, loadConfig } from "../config.ts";
import { type ServerFlags, stopOnSignal } from "./lifecycle.ts";
import { loopbackGuard } from "./loopback-guard.ts";
import { startBothPlanes } from "./unified.ts";

export interface DevFlags extends ServerFlags {
  gatewayPort: number;
  stateDir: string;
}

type Apps = ReturnType<typeof createClient<typeof AppService>>;

const SETTLED: Phase[] = [Phase.ACTIVE, Phase.FAILED, Phase.STOPPED];
const SETTLE_TIMEOUT_MS = 10_000;

export async function runDev(
  files: string[],
  { config: configFile, port, gatewayPort, stateDir }: DevFlags,
): Promise<void> {
  const config = loadConfig(configFile);
  const apps = await readAppFiles(files);
  const flushTraces = await startTracing("flyte-apps-dev");
  const serverContext = createServerContext(config);
  const local = await startLocalCluster({
    stateDir,
    gatewayPort,
    namespace: config.internalApps.namespace,
    logger: serverContext.logger,
  });
  try {
    useLoopback(config, local.gatewayPort);
    const { planes, direct } = startBothPlanes(serverContext, local.cluster);
    const server = await startServer(serverContext, {
      port,
      planes,
      guard: loopbackGuard(config.apps.cors.allowedOrigins),
    });
    stopOnSignal(async () => {
      await server.close();
      await local.close();
      await flushTraces();
    });
    while (planes.some((plane) => plane.unreadyReason())) await sleep(10);
    const lines = await Promise.all(apps.map((app) => deploy(createClient(AppService, direct), app)));
    console.log(
      [`API and console: ${config.apps.server.tls ? "https" : "http"}://localhost:${server.port}`, ...lines].join("\n"),
    );
  } catch (error) {
    await local.close();
    throw error;
  }
}

function useLoopback(config: Config, gatewayPort: number): void {
  config.apps.server.host = "127.0.0.1";
  Object.assign(config.internalApps, { scheme: "http", baseDomain: "localhost", ingressAppsPort: gatewayPort });
}

/** Deploys an app, gives it a moment to come up, and says how it went. */
async function deploy(client: Apps, wanted: App): Promise<string> {
  const id = wanted.metadata?.id;
  const name = id ? appKey(id) : "an app";
  let { app } = await client.create({ app: wanted }).catch((error) => {
    throw new SetupError(`cannot deploy ${name}: ${messageOf(error)}`);
  });
  for (const deadline = Date.now() + SETTLE_TIMEOUT_MS; !SETTLED.includes(phaseOf(app)) && Date.now() < deadline; ) {
    await sleep(25);
    ({ app } = await client.get({ identifier: { case: "appId", value: id ?? {} } }));
  }
  const url = app?.status?.ingress?.publicUrl || "private, so it has no URL";
  return `App ${name}: ${url}${phaseOf(app) === Phase.ACTIVE ? "" : `\n  ${verdictOf(app)?.message}`}`;
}
