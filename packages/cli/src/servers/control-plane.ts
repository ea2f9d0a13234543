import { dialUrl, startControlPlane } from "@flyte-apps/control-plane";
import { type Config, loadConfig } from "../config.ts";
import type { ServerFlags } from "./lifecycle.ts";
import { requireInternalToken, serve } from "./serve.ts";

export function runControlPlane({ config, port }: ServerFlags): Promise<void> {
  return serveControlPlane(loadConfig(config), port);
}

export function serveControlPlane(config: Config, port: number): Promise<void> {
  const token = requireInternalToken(config);
  return serve("control-plane", config, port, async (serverContext) => [
    startControlPlane(serverContext, dialUrl(config.apps.internalAppServiceUrl), token),
  ]);
}
