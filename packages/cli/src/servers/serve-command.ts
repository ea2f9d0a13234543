import { loadConfig } from "@flyte-apps/shared";
import type { Command } from "commander";
import { serveControlPlane } from "./control-plane-command.ts";
import { kubernetesFor } from "./data-plane-command.ts";
import { CONTROL_PLANE_PORT, type ServerFlags, serverCommand } from "./lifecycle.ts";
import { serve } from "./serve.ts";

export function addServeCommand(program: Command): void {
  serverCommand(program, "serve", CONTROL_PLANE_PORT)
    .description("serve both planes on one port if internalApps.enabled, else the control plane")
    .action(async (flags: ServerFlags) => {
      const config = loadConfig(flags.config);
      if (!config.internalApps.enabled) return serveControlPlane(config, flags.port);
      const { startBothPlanes } = await import("./unified.ts");
      await serve(
        "unified",
        config,
        flags.port,
        async (runtime) => startBothPlanes(runtime, await kubernetesFor(runtime)).planes,
      );
    });
}
