import type { Command } from "commander";
import { CONTROL_PLANE_PORT, serverCommand } from "./lifecycle.ts";

export function addControlPlaneCommand(program: Command): void {
  serverCommand(program, "control-plane", CONTROL_PLANE_PORT)
    .description("serve the public API, in front of a data plane")
    .action(async (flags) => (await import("./control-plane.ts")).runControlPlane(flags));
}
