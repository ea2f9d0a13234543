import type { Duration } from "@bufbuild/protobuf/wkt";
import { KNATIVE } from "@flyte-apps/kube";
import type { AutoscalingConfig, Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Draft } from "./payload.ts";

export const MAX_INT32 = 2 ** 31 - 1;
export const MIN_WINDOW_SECONDS = 6;
/** The window also averages load, so a long one would make scaling up sluggish. */
const MAX_WINDOW_SECONDS = 60;
export const MAX_IDLE_SECONDS = MAX_WINDOW_SECONDS + 3600;

/** Rounded up, since Knative takes whole seconds. */
export function wholeSeconds(duration: Duration | undefined): number {
  return duration ? Number(duration.seconds) + (duration.nanos > 0 ? 1 : 0) : 0;
}

function checkedSeconds(duration: Duration | undefined, field: string, mistakes: Mistakes): number {
  if (duration && (duration.seconds < 0 || duration.nanos < 0)) mistakes.add(field, "must not be negative");
  // Anything else cannot be written as JSON, and would fail every JSON List that holds the app.
  if (duration && (duration.seconds > 315_576_000_000n || duration.nanos > 999_999_999)) {
    mistakes.add(field, "is not a valid duration");
  }
  return wholeSeconds(duration);
}

export function setScaling({ annotations, mistakes }: Draft, autoscaling: AutoscalingConfig): void {
  const { replicas, scalingMetric, scaledownPeriod } = autoscaling;
  if (replicas) {
    const { min, max } = replicas;
    const field = "spec.autoscaling.replicas";
    if (Math.max(min, max) > MAX_INT32) mistakes.add(field, `must be at most ${MAX_INT32}`);
    if (max !== 0 && min > max) mistakes.add(`${field}.min`, `must not exceed max, which is ${max}`, String(min));
    annotations[KNATIVE.minScale] = String(min);
    annotations[KNATIVE.maxScale] = String(max);
  }
  const metric = scalingMetric?.metric;
  if (metric?.case) {
    const isRate = metric.case === "requestRate";
    if (metric.value.targetValue === 0) {
      mistakes.add(
        `spec.autoscaling.scaling_metric.${isRate ? "request_rate" : "concurrency"}.target_value`,
        "must be at least 1",
      );
    }
    annotations[KNATIVE.metric] = isRate ? "rps" : "concurrency";
    annotations[KNATIVE.target] = String(metric.value.targetValue);
  }
  if (scaledownPeriod) {
    const idle = Math.min(
      checkedSeconds(scaledownPeriod, "spec.autoscaling.scaledown_period", mistakes),
      MAX_IDLE_SECONDS,
    );
    const window = Math.max(MIN_WINDOW_SECONDS, Math.min(idle, MAX_WINDOW_SECONDS));
    annotations[KNATIVE.window] = `${window}s`;
    if (idle > window) annotations[KNATIVE.scaleDownDelay] = `${idle - window}s`;
  }
}

export function maxTimeoutSeconds(settings: Settings): number {
  return Math.floor(settings.maxRequestTimeout / 1000);
}

export function setTimeouts({ pod, mistakes }: Draft, spec: Spec, settings: Settings): void {
  const own = checkedSeconds(spec.timeouts?.requestTimeout, "spec.timeouts.request_timeout", mistakes);
  pod.timeoutSeconds = Math.min(own || Math.ceil(settings.defaultRequestTimeout / 1000), maxTimeoutSeconds(settings));
  // Knative would otherwise end a request whose answer has not begun within its own default, which is 300 s.
  pod.responseStartTimeoutSeconds ??= pod.timeoutSeconds;
}
