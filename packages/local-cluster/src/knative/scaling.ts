import { KNATIVE, type Revision } from "@flyte-apps/kube";
import { parseDuration } from "@flyte-apps/shared";

/** Each pod is a process on somebody's laptop. */
const MAX_PODS = 16;

export interface Scaling {
  min: number;
  max: number;
  /** The pods that must be ready before the Revision is. */
  initial: number;
  metric: string;
  target: number;
  idleMs: number;
  progressDeadlineMs: number;
}

/** A Revision's autoscaling annotations, with Knative's defaults. */
export function scalingOf({ metadata: { annotations = {} } }: Revision): Scaling {
  const duration = (key: string, fallback: number) => parseDuration(annotations[key] ?? "") ?? fallback;
  const max = Math.min(Number(annotations[KNATIVE.maxScale]) || MAX_PODS, MAX_PODS);
  const min = Math.min(Number(annotations[KNATIVE.minScale] ?? 0), max);
  const metric = annotations[KNATIVE.metric] ?? "concurrency";
  return {
    min,
    max,
    initial: Math.min(Math.max(Number(annotations[KNATIVE.initialScale] ?? 1), min), max),
    metric,
    target: Number(annotations[KNATIVE.target]) || (metric === "rps" ? 200 : 100),
    idleMs: duration(KNATIVE.window, 60_000) + duration(KNATIVE.scaleDownDelay, 0),
    progressDeadlineMs: duration(KNATIVE.progressDeadline, 600_000),
  };
}
