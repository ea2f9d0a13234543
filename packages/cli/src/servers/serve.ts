import {
  type Config,
  createRuntime,
  environmentName,
  type Plane,
  type Runtime,
  SetupError,
  startServer,
  startTracing,
} from "@flyte-apps/shared";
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
  startPlanes: (runtime: Runtime) => Promise<Plane[]>,
): Promise<void> {
  const flushTraces = await startTracing(`flyte-apps-${role}`);
  const runtime = createRuntime(config);
  runtime.metrics.includeProcess();
  const server = await startServer(runtime, { port, planes: await startPlanes(runtime) });
  stopOnSignal(async () => {
    runtime.logger.info("stopping");
    await server.close();
    await flushTraces();
  });
  runtime.logger.info({ role, port: server.port }, "listening");
}
