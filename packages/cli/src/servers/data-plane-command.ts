import type { Command } from "commander";
import { DATA_PLANE_PORT, serverCommand } from "./lifecycle.ts";

export function addDataPlaneCommand(program: Command): void {
  serverCommand(program, "data-plane", DATA_PLANE_PORT)
    .description("serve control planes, with the kubeconfig's or the pod's Kubernetes rights")
    .action(async (flags) => (await import("./data-plane.ts")).runDataPlane(flags));
}
