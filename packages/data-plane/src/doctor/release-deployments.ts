import type { KubeObject, PodSpec } from "@flyte-apps/kube";
import type { KubernetesCluster } from "@flyte-apps/kube/rest";

export interface Deployment extends KubeObject {
  spec: { template: { spec: PodSpec } };
  status?: { availableReplicas?: number };
}

/** The chart's Deployments in a namespace: those of one release, or of any. */
export async function releaseDeployments(cluster: KubernetesCluster, namespace: string, release?: string) {
  const labels = ["app.kubernetes.io/name=flyte-apps", ...(release ? [`app.kubernetes.io/instance=${release}`] : [])];
  const { items } = await cluster.request<{ items: Deployment[] }>("list", "deployments", {
    method: "GET",
    path: `/apis/apps/v1/namespaces/${namespace}/deployments`,
    query: { labelSelector: labels.join() },
  });
  return items;
}

/** The host and port to which the chart's gateway passes requests. */
export function knativeLocalGateway(deployments: Deployment[]): string | undefined {
  return deployments.map(({ metadata }) => metadata.annotations?.["flyte.org/knative-local-gateway"]).find(Boolean);
}
