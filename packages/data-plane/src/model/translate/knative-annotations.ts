// Knative's fixed rules for the annotations that a pod payload may set. Limits that its settings give are left to it.
import { KNATIVE, type StringMap } from "@flyte-apps/kube";
import { sizeOf } from "@flyte-apps/kube/quantity";
import { parseDuration } from "@flyte-apps/shared";
import { MAX_INT32, MIN_WINDOW_SECONDS } from "./scaling.ts";

const AUTOSCALING = "autoscaling.knative.dev/";
const ACTIVATION_SCALE = `${AUTOSCALING}activation-scale`;
const QUEUE_RESOURCE =
  /^queue\.sidecar\.serving\.knative\.dev\/(cpu|memory|ephemeral-storage)-resource-(request|limit)$/;

/** Knative still reads these in camel case too. */
const RENAMED = `
  initial-scale max-scale metric-aggregation-algorithm min-scale panic-threshold-percentage panic-window-percentage
  scale-down-delay scale-to-zero-pod-retention-period target-burst-capacity target-utilization-percentage`;
const CURRENT_KEYS = new Map(
  RENAMED.trim()
    .split(/\s+/)
    .map((name) => [AUTOSCALING + name.replace(/-(\w)/g, (_, letter) => letter.toUpperCase()), AUTOSCALING + name]),
);

interface Rule {
  expected: string;
  accepts(text: string): boolean;
}

const RULES = new Map<string, Rule>([
  [
    `${AUTOSCALING}class`,
    {
      expected: "kpa.autoscaling.knative.dev, hpa.autoscaling.knative.dev or another project's autoscaler",
      accepts: (text) => !text.endsWith(".knative.dev") || /^[kh]pa\.autoscaling\.knative\.dev$/.test(text),
    },
  ],
  [KNATIVE.minScale, count(0)],
  [KNATIVE.maxScale, count(0)],
  [KNATIVE.initialScale, count(0)],
  [ACTIVATION_SCALE, count(2)],
  [KNATIVE.target, number("of at least 0.01", (value) => value >= 0.01)],
  [`${AUTOSCALING}target-burst-capacity`, number("of at least 0, or -1", (value) => value >= 0 || value === -1)],
  [`${AUTOSCALING}target-utilization-percentage`, between(1, 100)],
  [`${AUTOSCALING}panic-window-percentage`, between(1, 100)],
  [`${AUTOSCALING}panic-threshold-percentage`, between(110, 1000)],
  [KNATIVE.window, duration(`whole seconds from ${MIN_WINDOW_SECONDS}s to 1h`, wholeUpToAnHour(MIN_WINDOW_SECONDS))],
  [KNATIVE.scaleDownDelay, duration("whole seconds up to 1h", wholeUpToAnHour(0))],
  [KNATIVE.podRetention, duration("at most 1h", (seconds) => seconds <= 3600)],
  [KNATIVE.progressDeadline, duration("whole seconds, such as 20m", Number.isInteger)],
]);

function count(min: number): Rule {
  return {
    expected: `a whole number from ${min} to ${MAX_INT32}`,
    accepts: (text) => /^\+?\d+$/.test(text) && Number(text) >= min && Number(text) <= MAX_INT32,
  };
}

function number(range: string, fits: (value: number) => boolean): Rule {
  return { expected: `a number ${range}`, accepts: (text) => /^\S+$/.test(text) && fits(Number(text)) };
}

function between(min: number, max: number): Rule {
  return number(`from ${min} to ${max}`, (value) => value >= min && value <= max);
}

function duration(range: string, fits: (seconds: number) => boolean): Rule {
  return { expected: `a duration of ${range}`, accepts: (text) => fits((parseDuration(text) ?? Number.NaN) / 1000) };
}

function wholeUpToAnHour(min: number): (seconds: number) => boolean {
  return (seconds) => Number.isInteger(seconds) && seconds >= min && seconds <= 3600;
}

/** The key that Knative prefers, so that one setting cannot be in a template twice. */
export function currentKey(key: string): string {
  return CURRENT_KEYS.get(key) ?? key;
}

/** What is wrong with one of a template's annotations, if anything. */
export function annotationProblem(key: string, annotations: StringMap): string | undefined {
  const text = annotations[key] ?? "";
  // Knative takes an empty deadline for none.
  if (key === KNATIVE.progressDeadline && text === "") return undefined;
  const rule = RULES.get(key);
  if (rule && !rule.accepts(text)) return `must be ${rule.expected}`;
  if (QUEUE_RESOURCE.test(key) && Number.isNaN(sizeOf(text))) return "must be a Kubernetes quantity";
  const [min, max] = [Number(annotations[KNATIVE.minScale]), Number(annotations[KNATIVE.maxScale])];
  const isLowerBound = key === KNATIVE.minScale || key === ACTIVATION_SCALE;
  if (isLowerBound && max > 0 && Number(text) > max) return `must not exceed the maximum of ${max} replicas`;
  if (key === ACTIVATION_SCALE && Number(text) < min) return `must not be below the minimum of ${min} replicas`;
  return undefined;
}
