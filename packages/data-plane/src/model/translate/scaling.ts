import type { Duration } from "@bufbuild/protobuf/wkt";
import type { StringMap } from "@flyte-apps/kube";
import { KNATIVE } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import type { AutoscalingConfig, Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";

const MAX_INT32 = 2 ** 31 - 1;
export const MIN_WINDOW_SECONDS = 6;
/** The window also averages load, so a long one would make scaling up sluggish. */
const MAX_WINDOW_SECONDS = 60;
export const MAX_IDLE_SECONDS = MAX_WINDOW_SECONDS + 3600;

/** Rounded up, since Knative takes whole seconds. */
export function wholeSeconds(duration: Duration | undefined): number {
  return duration ? Number(duration.seconds) + (duration.nanos > 0 ? 1 : 0) : 0;
}

function checkedSeconds(duration: Duration | undefined, field: string): number {
  if (duration && (duration.seconds < 0 || duration.nanos < 0)) throw invalid(field, "must not be negative");
  // Anything else cannot be written as JSON, and would fail every JSON List that holds the app.
  if (duration && (duration.seconds > 315_576_000_000n || duration.nanos > 999_999_999)) {
    throw invalid(field, "is not a valid duration");
  }
  return wholeSeconds(duration);
}

export function scalingAnnotations({ replicas, scalingMetric, scaledownPeriod }: AutoscalingConfig): StringMap {
  const annotations: StringMap = {};
  if (replicas) {
    const { min, max } = replicas;
    const field = "spec.autoscaling.replicas";
    if (Math.max(min, max) > MAX_INT32) throw invalid(field, `must be at most ${MAX_INT32}`);
    if (max !== 0 && min > max) throw invalid(`${field}.min`, `must not exceed max, which is ${max}`, String(min));
    annotations[KNATIVE.minScale] = String(min);
    annotations[KNATIVE.maxScale] = String(max);
  }
  const metric = scalingMetric?.metric;
  if (metric?.case) {
    const isRate = metric.case === "requestRate";
    if (metric.value.targetValue === 0) {
      throw invalid(
        `spec.autoscaling.scaling_metric.${isRate ? "request_rate" : "concurrency"}.target_value`,
        "must be at least 1",
      );
    }
    annotations[KNATIVE.metric] = isRate ? "rps" : "concurrency";
    annotations[KNATIVE.target] = String(metric.value.targetValue);
  }
  if (scaledownPeriod) {
    const idle = Math.min(checkedSeconds(scaledownPeriod, "spec.autoscaling.scaledown_period"), MAX_IDLE_SECONDS);
    const window = Math.max(MIN_WINDOW_SECONDS, Math.min(idle, MAX_WINDOW_SECONDS));
    annotations[KNATIVE.window] = `${window}s`;
    if (idle > window) annotations[KNATIVE.scaleDownDelay] = `${idle - window}s`;
  }
  return annotations;
}

export function maxTimeoutSeconds(settings: Settings): number {
  return Math.floor(settings.maxRequestTimeout / 1000);
}

export function timeoutSeconds(spec: Spec, settings: Settings): number {
  const own = checkedSeconds(spec.timeouts?.requestTimeout, "spec.timeouts.request_timeout");
  return Math.min(own || Math.ceil(settings.defaultRequestTimeout / 1000), maxTimeoutSeconds(settings));
}
