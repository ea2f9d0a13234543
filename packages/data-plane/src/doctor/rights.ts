/** All that the data plane does in the apps' namespace. A test holds the chart's Role equal to this. */
export const DATA_PLANE_RIGHTS = [
  {
    group: "serving.knative.dev",
    resource: "services",
    verbs: ["get", "list", "watch", "create", "update", "patch", "delete"],
  },
  { group: "serving.knative.dev", resource: "revisions", verbs: ["list", "watch", "delete"] },
  { group: "", resource: "pods", verbs: ["list", "watch", "delete"] },
  { group: "", resource: "pods/log", verbs: ["get"] },
  { group: "", resource: "events", verbs: ["list", "watch"] },
  { group: "apps", resource: "controllerrevisions", verbs: ["get", "list", "create", "delete"] },
];
