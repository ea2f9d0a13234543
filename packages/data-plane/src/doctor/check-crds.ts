import { hasStatus } from "@flyte-apps/kube";
import type { Finding, Installation } from "./check.ts";

const API = "serving.knative.dev/v1";

export async function checkCrds({ cluster }: Installation): Promise<Finding> {
  const subject = "Knative's CRDs";
  const { resources } = await cluster
    .request<{ resources: { name: string }[] }>("get", "discovery", { method: "GET", path: `/apis/${API}` })
    .catch((error) => (hasStatus(error, 404) ? { resources: [] } : Promise.reject(error)));
  const missing = ["services", "revisions"].filter((wanted) => !resources.some(({ name }) => name === wanted));
  if (missing.length === 0) return { level: "ok", subject, message: `the cluster serves ${API}` };
  return {
    level: "fail",
    subject,
    message: `the cluster does not serve ${missing.join(" or ")} in ${API}`,
    fix: "install Knative Serving and a networking layer: https://knative.dev/docs/install/",
  };
}
