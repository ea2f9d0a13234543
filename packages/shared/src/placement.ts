import { invalid } from "./errors.ts";

// An installation is one cluster with no name. A request that names another place must not be served from here.

export function checkCluster(name: string, field: string): void {
  if (name !== "") throw invalid(field, "is unknown; this installation is one cluster with no name", name);
}

export function checkClusterPool(name: string, field: string): void {
  if (name !== "" && name !== "default") throw invalid(field, "is unknown; the only pool here is default", name);
}
