import { Code, ConnectError } from "@connectrpc/connect";
import { type Cluster, ClusterError, hasStatus } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { withDigests } from "../model/stored/digests.ts";
import { withKeys } from "../model/stored/key-patch.ts";
import { storedId, storedRevision, tryReadContent, versionOf } from "../model/stored/stored-app.ts";
import { buildTemplate } from "../model/translate/template.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import type { History } from "../write/history.ts";
import type { Run } from "./step.ts";

export interface RunOptions {
  cluster: Cluster;
  history: History;
  secrets: SecretStore | undefined;
  settings: Settings;
}

/** Builds a version's template anew, since none is stored, and writes it. Returns why not, if trying again is no use. */
export async function runVersion(
  run: Run,
  { cluster, history, secrets, settings }: RunOptions,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { name, resourceVersion } = run.service.metadata;
  // The index has only a part of the KService.
  const service = await cluster.get("services", name, { signal });
  const id = service && storedId(service);
  if (!id || service.metadata.resourceVersion !== resourceVersion) throw new ClusterError(409, `${name} has changed`);
  const versions =
    run.version === versionOf(service) ? [service.metadata.annotations] : await history.versions(service, signal);
  const annotations = versions.find((annotations) => storedRevision({ annotations }) === BigInt(run.version));
  const spec = tryReadContent(id, { annotations })?.spec;
  if (!spec) return `version ${run.version} is not in the history`;
  try {
    const template = withDigests(
      buildTemplate(id, spec, settings, await secrets?.resolve(id, spec, signal)),
      run.digests,
    );
    await cluster.update("services", withKeys({ ...service, spec: { template } }, { annotations: run.annotations }), {
      signal,
    });
    return undefined;
  } catch (error) {
    const refusal = hasStatus(error, 400, 422) ? explainClusterError(error, spec) : error;
    if (refusal instanceof ConnectError && [Code.InvalidArgument, Code.FailedPrecondition].includes(refusal.code))
      return refusal.rawMessage;
    throw error;
  }
}
