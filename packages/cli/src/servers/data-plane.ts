import { startDataPlane } from "@flyte-apps/data-plane";
import type { Cluster } from "@flyte-apps/kube";
import type { ServerContext } from "@flyte-apps/server";
import { SetupError } from "@flyte-apps/shared";
import { type Config, loadConfig } from "../config.ts";
import type { ServerFlags } from "./lifecycle.ts";
import { requireInternalToken, serve } from "./serve.ts";

export async function runDataPlane(flags: ServerFlags): Promise<void> {
  const config = loadConfig(flags.config);
  if (!config.internalApps.enabled) throw new SetupError("internalApps.enabled: must be true to run the data plane");
  const token = requireInternalToken(config);
  await serve("data-plane", config, flags.port, async (context) => [
    startDataPlane(context, await kubernetesFor(context), token),
  ]);
}

export async function kubernetesFor({ config, metrics }: ServerContext<Config>): Promise<Cluster> {
  const { connectKubernetes } = await import("@flyte-apps/kube/rest");
  return connectKubernetes({ namespace: config.internalApps.namespace, metrics });
}
