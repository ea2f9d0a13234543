import { dialUrl, startControlPlane } from "@flyte-apps/control-plane";
import { type Config, loadConfig } from "@flyte-apps/shared";
import type { Command } from "commander";
import { CONTROL_PLANE_PORT, type ServerFlags, serverCommand } from "./lifecycle.ts";
import { requireInternalToken, serve } from "./serve.ts";

export function serveControlPlane(config: Config, port: number): Promise<void> {
  const token = requireInternalToken(config);
  return serve("control-plane", config, port, async (runtime) => [
    startControlPlane(runtime, dialUrl(config.apps.internalAppServiceUrl), token),
  ]);
}

export function addControlPlaneCommand(program: Command): void {
  serverCommand(program, "control-plane", CONTROL_PLANE_PORT)
    .description("serve the public API, in front of a data plane")
    .action(({ config, port }: ServerFlags) => serveControlPlane(loadConfig(config), port));
}
