import type { Settings } from "../config.ts";

/** Needed only where secrets are ours, and not Flyte's. */
const SECRET_RIGHTS = { group: "", resource: "secrets", verbs: ["get", "list", "create", "patch", "delete"] };

/** All that the data plane does in the apps' namespace. A test holds the chart's Role equal to this. */
export const DATA_PLANE_RIGHTS = [
  {
    group: "serving.knative.dev",
    resource: "services",
    verbs: ["get", "list", "watch", "create", "update", "patch", "delete"],
  },
  { group: "serving.knative.dev", resource: "revisions", verbs: ["list", "watch", "patch", "delete"] },
  { group: "", resource: "pods", verbs: ["list", "watch", "delete"] },
  { group: "", resource: "pods/log", verbs: ["get"] },
  { group: "", resource: "events", verbs: ["list", "watch"] },
  { group: "apps", resource: "controllerrevisions", verbs: ["get", "list", "create", "patch", "delete"] },
  SECRET_RIGHTS,
];

export function rightsNeeded({ secretMode }: Settings) {
  return DATA_PLANE_RIGHTS.filter((right) => right !== SECRET_RIGHTS || secretMode === "kubernetes");
}
