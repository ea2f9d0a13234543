import type { KubernetesCluster } from "@flyte-apps/kube/rest";
import type { ServiceAccount } from "./check.ts";

export interface Action {
  group: string;
  /** With its subresource, as in pods/log. */
  resource: string;
  verb: string;
  name?: string;
}

/** Whether an account, or else the caller, may do something in `cluster.namespace`. */
export async function isAllowed(
  cluster: KubernetesCluster,
  action: Action,
  account?: ServiceAccount,
): Promise<boolean> {
  const [resource, subresource] = action.resource.split("/");
  const resourceAttributes = { ...action, namespace: cluster.namespace, resource, subresource };
  const identity = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${account.namespace}`],
  };
  const reviews = identity ? "subjectaccessreviews" : "selfsubjectaccessreviews";
  const { status } = await cluster.request<{ status: { allowed: boolean } }>("create", reviews, {
    method: "POST",
    path: `/apis/authorization.k8s.io/v1/${reviews}`,
    body: { spec: { resourceAttributes, ...identity } },
  });
  return status.allowed;
}
