import { hash } from "node:crypto";

/** Labels and annotations whose meaning Knative defines. */
export const KNATIVE = {
  service: "serving.knative.dev/service",
  serviceUid: "serving.knative.dev/serviceUID",
  revision: "serving.knative.dev/revision",
  generation: "serving.knative.dev/configurationGeneration",
  progressDeadline: "serving.knative.dev/progress-deadline",
  visibility: "networking.knative.dev/visibility",
  minScale: "autoscaling.knative.dev/min-scale",
  maxScale: "autoscaling.knative.dev/max-scale",
  initialScale: "autoscaling.knative.dev/initial-scale",
  metric: "autoscaling.knative.dev/metric",
  target: "autoscaling.knative.dev/target",
  window: "autoscaling.knative.dev/window",
  scaleDownDelay: "autoscaling.knative.dev/scale-down-delay",
  podRetention: "autoscaling.knative.dev/scale-to-zero-pod-retention-period",
} as const;

/**
 * Marks a Revision whose minimum was raised after it was made. Knative copies a Revision's annotations to its pods, and
 * so replaces them at any change, except for keys with this prefix.
 */
export const FLOOR_MARK = "autoscaling.knative.dev/flyte-apps-floor";

export const CLUSTER_LOCAL = "cluster-local";
export const QUEUE_PROXY = "queue-proxy";

/** The Deployment that Knative makes for a Revision. A name that would pass 63 characters is cut and hashed. */
export function deploymentName(revision: string): string {
  const name = `${revision}-deployment`;
  return name.length <= 63 ? name : `${revision.slice(0, 20)}${hash("md5", revision)}-deployment`;
}
