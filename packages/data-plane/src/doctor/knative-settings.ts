import { hasStatus } from "@flyte-apps/kube";
import type { Finding, Installation } from "./check.ts";

export type KnativeSettings = Record<string, string>;

/** Judges Knative's ConfigMaps, or says under `subject` why they cannot be read. */
export async function judgeKnativeSettings(
  { cluster, knativeNamespace }: Installation,
  subject: string,
  judge: (read: (name: string) => Promise<KnativeSettings>) => Promise<Finding[]>,
): Promise<Finding[]> {
  const read = async (name: string) => {
    const path = `/api/v1/namespaces/${knativeNamespace}/configmaps/${name}`;
    return (await cluster.request<{ data?: KnativeSettings }>("get", "configmaps", { method: "GET", path })).data ?? {};
  };
  try {
    return await judge(read);
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    const fix =
      error.status === 403
        ? `run doctor as a user who can get ConfigMaps in ${knativeNamespace}`
        : "name Knative's namespace with --knative-namespace";
    return [{ level: "skip", subject, message: `cannot read Knative's settings: ${error.message}`, fix }];
  }
}
