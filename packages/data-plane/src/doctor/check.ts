import { hasStatus } from "@flyte-apps/kube";
import type { KubernetesCluster } from "@flyte-apps/kube/rest";
import type { Settings } from "../config.ts";

export interface ServiceAccount {
  namespace: string;
  name: string;
}

export interface Installation {
  cluster: KubernetesCluster;
  settings: Settings;
  knativeNamespace: string;
  /** Whose rights to check. Without it, the caller's own. */
  serviceAccount?: ServiceAccount;
  /** Where the gate's gateway is, as host:port, if DNS does not lead there. */
  gateway?: string;
  /** Whether doctor may make a namespace and pods for a moment. */
  probe: boolean;
}

export interface Finding {
  /** `fail` breaks every app, `warn` only some, and `skip` could not be checked. */
  level: "ok" | "warn" | "fail" | "skip";
  subject: string;
  message: string;
  fix?: string;
}

/** The command that changes one of Knative's settings. No key or value here can hold a quote. */
export function patchCommand({ knativeNamespace }: Installation, name: string, data: Record<string, string>): string {
  return `kubectl -n ${knativeNamespace} patch configmap ${name} --type merge -p '${JSON.stringify({ data })}'`;
}

export async function unlessForbidden(
  subject: string,
  check: () => Promise<Omit<Finding, "subject">>,
): Promise<Finding> {
  try {
    return { subject, ...(await check()) };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return { level: "skip", subject, message: error.message };
  }
}

export function someOf(names: string[], most = 5): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
