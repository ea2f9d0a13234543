// A separate entry point, because the Kubernetes client takes a second and 80 MB to load.
import { Metrics } from "@flyte-apps/server";
import { ApiConnection } from "./api-connection.ts";
import { readKubeconfig } from "./kubeconfig.ts";
import { KubernetesCluster, requestSeconds } from "./kubernetes-cluster.ts";
import { Login } from "./login.ts";

export type { KubernetesCluster };

export interface KubernetesOptions {
  namespace: string;
  /** Without it: $KUBECONFIG, ~/.kube/config, or the pod's service account. */
  kubeconfig?: string;
  metrics?: Metrics;
}

export function connectKubernetes({ namespace, kubeconfig, metrics }: KubernetesOptions): KubernetesCluster {
  const login = new Login(readKubeconfig(kubeconfig));
  return new KubernetesCluster(new ApiConnection(login), namespace, requestSeconds(metrics ?? new Metrics()));
}
