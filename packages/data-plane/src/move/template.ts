import { Code, ConnectError } from "@connectrpc/connect";
import { hasStatus, type KService } from "@flyte-apps/kube";
import type { AppName } from "@flyte-apps/shared";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { readContent, UnreadableApp } from "../model/stored/stored-app.ts";
import { namespaceOf } from "../model/tenancy.ts";
import { buildTemplate } from "../model/translate/template.ts";
import type { RunOptions } from "../write/run-version.ts";

const REFUSALS = [Code.InvalidArgument, Code.FailedPrecondition, Code.ResourceExhausted];

/** What an app's newest version would run in its tenant's namespace. */
export async function templateAfterMove(
  id: AppName,
  service: KService,
  { secrets, settings }: Pick<RunOptions, "secrets" | "settings">,
  signal: AbortSignal,
) {
  const { spec } = readContent(id, service.metadata);
  return buildTemplate(id, spec, settings, await secrets?.resolve(id, spec, signal), namespaceOf(id, settings));
}

/** Words for an error that trying again would not mend. Any other is thrown on. */
export function refusalIn(error: unknown): string {
  const refusal = hasStatus(error, 400, 403, 422) ? explainClusterError(error) : error;
  if (refusal instanceof UnreadableApp) return `It cannot be read: ${refusal.message}.`;
  if (!(refusal instanceof ConnectError) || !REFUSALS.includes(refusal.code)) throw error;
  return `It is refused in its tenant's namespace: ${refusal.rawMessage}`;
}
