import {
  createServerContext,
  environmentName,
  type Plane,
  type ServerContext,
  startServer,
  startTracing,
} from "@flyte-apps/server";
import { SetupError } from "@flyte-apps/shared";
import type { Config } from "../config.ts";
import { stopOnSignal } from "./lifecycle.ts";

export function requireInternalToken({ apps }: Config): string {
  if (apps.internalToken) return apps.internalToken;
  const variable = environmentName(["apps", "internalToken"]);
  throw new SetupError(
    `apps.internalToken: is required in split mode; give both planes the same secret there or in ${variable}`,
  );
}

/** Runs a production server until it is told to stop. */
export async function serve(
  role: string,
  config: Config,
  port: number,
  startPlanes: (serverContext: ServerContext<Config>) => Promise<Plane[]>,
): Promise<void> {
  const flushTraces = await startTracing(`flyte-apps-${role}`);
  const serverContext = createServerContext(config);
  serverContext.metrics.includeProcess();
  const server = await startServer(serverContext, { port, planes: await startPlanes(serverContext) });
  stopOnSignal(async () => {
    serverContext.logger.info("stopping");
    await server.close();
    await flushTraces();
  });
  serverContext.logger.info({ role, port: server.port }, "listening");
}
