import { KNATIVE, type Revision, type StringMap } from "@flyte-apps/kube";
import { parseDuration } from "@flyte-apps/shared";
import { requestLimitsOf } from "./request-limits.ts";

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

/** The spelling of an autoscaling annotation that Knative reads: `min-scale` if it is there, or else `minScale`. */
export function spellingIn(annotations: StringMap, key: string): string {
  const camelCase = key.replace(/-([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return key in annotations || !(camelCase in annotations) ? key : camelCase;
}

/** A Revision's autoscaling annotations, with Knative's defaults. */
export function scalingOf({ metadata: { annotations = {} }, spec }: Revision): Scaling {
  const setting = (key: string): string | undefined => annotations[spellingIn(annotations, key)];
  const max = Math.min(Number(setting(KNATIVE.maxScale)) || MAX_PODS, MAX_PODS);
  const min = Math.min(Number(setting(KNATIVE.minScale) ?? 0), max);
  const metric = setting(KNATIVE.metric) ?? "concurrency";
  const target = Number(setting(KNATIVE.target));
  const durationMs = (text: string | undefined) => parseDuration(text ?? "");
  return {
    min,
    max,
    initial: Math.min(Math.max(Number(setting(KNATIVE.initialScale) ?? 1), min), max),
    metric,
    target: metric === "rps" ? target || 200 : Math.min(target || 100, requestLimitsOf(spec).concurrency),
    idleMs: (durationMs(setting(KNATIVE.window)) ?? 60_000) + (durationMs(setting(KNATIVE.scaleDownDelay)) ?? 0),
    progressDeadlineMs: durationMs(annotations[KNATIVE.progressDeadline]) ?? 600_000,
  };
}
