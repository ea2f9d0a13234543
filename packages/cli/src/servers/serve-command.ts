import type { Command } from "commander";
import { CONTROL_PLANE_PORT, serverCommand } from "./lifecycle.ts";

export function addServeCommand(program: Command): void {
  serverCommand(program, "serve", CONTROL_PLANE_PORT)
    .description("serve both planes on one port if internalApps.enabled, else the control plane")
    .action(async (flags) => (await import("./unified.ts")).runServe(flags));
}
