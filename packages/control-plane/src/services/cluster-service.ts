import type { ServiceImpl } from "@connectrpc/connect";
import { checkCluster, checkClusterPool } from "@flyte-apps/shared";
import type { ClusterService } from "@flyte-apps/shared/api";

/** Flyte's SDK names a secret's pool only here. The CreateSecret that follows looks like one for all apps. */
export const clusterService: ServiceImpl<typeof ClusterService> = {
  selectCluster({ resource }) {
    if (resource.case === "clusterPoolId") checkClusterPool(resource.value.name, "cluster_pool_id.name");
    if (resource.case === "clusterId") checkCluster(resource.value.name, "cluster_id.name");
    return {};
  },
};
