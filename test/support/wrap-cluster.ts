import type { Cluster } from "@flyte-apps/kube";

/**
 * A cluster with some methods replaced, also in the namespaces that `in` leads to. `replace` gets a method's name and
 * the real cluster in the namespace that is asked, and returns nothing to leave that method as it is.
 */
export function wrapCluster<C extends Cluster>(cluster: C, replace: (method: string, view: C) => unknown): C {
  return new Proxy(cluster, {
    get(_, member: string) {
      if (member === "in") return (namespace: string) => wrapCluster(cluster.in(namespace) as C, replace);
      const value = cluster[member];
      return typeof value === "function" ? (replace(member, cluster) ?? value.bind(cluster)) : value;
    },
  });
}
