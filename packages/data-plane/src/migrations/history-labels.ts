import { type Cluster, KNATIVE, listAll } from "@flyte-apps/kube";
import { FLYTE_APPS_KEYS } from "../model/stored/names.ts";

/** An app's history is found by a label with its KService's name, which the earliest records lack. */
export async function labelHistory(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const labels = { [FLYTE_APPS_KEYS.historyOf]: true, [KNATIVE.service]: false };
  for await (const { metadata } of listAll(cluster, "controllerrevisions", { labels }, signal)) {
    // A record's name is its KService's, a part of the uid, and the version.
    const service = metadata.name.replace(/-[^-]*-v\d+$/, "");
    const patch = { metadata: { labels: { [KNATIVE.service]: service } } };
    await cluster.patch("controllerrevisions", metadata.name, patch, { signal });
  }
}
