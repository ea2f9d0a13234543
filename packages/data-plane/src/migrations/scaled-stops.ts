import { type Cluster, listAll } from "@flyte-apps/kube";
import { exposureKeys } from "../model/stored/exposure.ts";
import { idleTemplate, isIdle } from "../model/stored/idle-template.ts";
import { FLYTE_KEYS } from "../model/stored/names.ts";

/** Flyte's Go service stops an app by scaling it to zero, which any caller in the cluster can undo. */
export async function makeStopsIdle(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const labels = { [FLYTE_KEYS.managed]: "true", [FLYTE_KEYS.stopped]: "true" };
  for await (const { metadata, spec } of listAll(cluster, "services", { labels }, signal)) {
    if (!spec || isIdle(spec.template)) continue;
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion, ...exposureKeys("hidden") },
      spec: { template: idleTemplate(spec.template).patch, traffic: null },
    };
    await cluster.patch("services", metadata.name, patch, { signal });
  }
}
