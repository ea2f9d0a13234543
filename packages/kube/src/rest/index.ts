// A separate entry point, because the Kubernetes client takes a second and 80 MB to load.
import { Metrics } from "@flyte-apps/server";
import { messageOf, SetupError } from "@flyte-apps/shared";
import { KubeConfig } from "@kubernetes/client-node";
import { ApiConnection } from "./api-connection.ts";
import { KubernetesCluster } from "./kubernetes-cluster.ts";

export type { KubernetesCluster };

export interface KubernetesOptions {
  namespace: string;
  /** Without it: $KUBECONFIG, ~/.kube/config, or the pod's service account. */
  kubeconfig?: string;
  metrics?: Metrics;
}

export function connectKubernetes({ namespace, kubeconfig, metrics }: KubernetesOptions): KubernetesCluster {
  const config = new KubeConfig();
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
  } catch (error) {
    throw new SetupError(`cannot read the kubeconfig: ${messageOf(error).split("\n")[0]}`);
  }
  return new KubernetesCluster(new ApiConnection(config), namespace, metrics ?? new Metrics());
}
