import type { Cluster } from "@flyte-apps/data-plane";
import { loadConfig, type Runtime, SetupError } from "@flyte-apps/shared";
import type { Command } from "commander";
import { DATA_PLANE_PORT, type ServerFlags, serverCommand } from "./lifecycle.ts";
import { requireInternalToken, serve } from "./serve.ts";

export async function kubernetesFor({ config, metrics }: Runtime): Promise<Cluster> {
  const { connectKubernetes } = await import("@flyte-apps/data-plane/kubernetes");
  return connectKubernetes({ namespace: config.internalApps.namespace, metrics });
}

export function addDataPlaneCommand(program: Command): void {
  serverCommand(program, "data-plane", DATA_PLANE_PORT)
    .description("serve control planes, with the kubeconfig's or the pod's Kubernetes rights")
    .action(async (flags: ServerFlags) => {
      const config = loadConfig(flags.config);
      if (!config.internalApps.enabled)
        throw new SetupError("internalApps.enabled: must be true to run the data plane");
      const token = requireInternalToken(config);
      const { startDataPlane } = await import("@flyte-apps/data-plane");
      await serve("data-plane", config, flags.port, async (runtime) => [
        startDataPlane(runtime, await kubernetesFor(runtime), token),
      ]);
    });
}
