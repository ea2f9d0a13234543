import { create } from "@bufbuild/protobuf";
import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import { formatDuration, parseDuration, quote, SetupError } from "@flyte-apps/shared";
import { type Canary, CanarySchema, type RolloutPolicy } from "@flyte-apps/shared/api";

/** A canary's settings as a person typed them. One that is left out takes the server's default. */
export type CanaryText = Partial<Record<CanarySetting, string>>;
export type CanarySetting = "steps" | "stepTime" | "maxErrorPercent" | "maxLatencyRatio" | "minRequests";

const MAX_STEP_MS = 24 * 3_600_000;
const SETTINGS_BY_FIELD: Record<string, CanarySetting> = {
  steps: "steps",
  step_time: "stepTime",
  max_error_percent: "maxErrorPercent",
  max_latency_ratio: "maxLatencyRatio",
  min_requests: "minRequests",
};

/** Checks the form alone, as the ranges are the server's. An error calls a setting by its name in `labels`. */
export function parseCanary(text: CanaryText, labels: Record<CanarySetting, string>): Canary {
  function read<T>(setting: CanarySetting, expected: string, parse: (typed: string) => T | undefined): T | undefined {
    const typed = text[setting];
    if (typed === undefined) return undefined;
    const value = parse(typed.trim());
    if (value === undefined) throw new SetupError(`${labels[setting]} must be ${expected} (got ${quote(typed)})`);
    return value;
  }
  return create(CanarySchema, {
    steps: read("steps", "whole percentages, such as 10,50", stepsIn),
    stepTime: read("stepTime", "a duration up to 24h, such as 90s or 2m", durationIn),
    maxErrorPercent: read("maxErrorPercent", "a number, such as 5 or 0.5", (typed) =>
      numberIn(typed.replace(/%$/, "")),
    ),
    maxLatencyRatio: read("maxLatencyRatio", "a number, such as 2 or 1.5", numberIn),
    minRequests: read("minRequests", "a whole number", wholeNumberIn),
  });
}

/** The server calls a setting by its field in the API. A person knows it by its name in `labels`. */
export function withCanaryLabels(message: string, labels: Record<CanarySetting, string>): string {
  return message.replace(/^(?:rollout|policy)\.canary\.(\w+):/, (whole, field: string) => {
    const setting = SETTINGS_BY_FIELD[field];
    return setting ? labels[setting] : whole;
  });
}

const numberIn = (typed: string) => (/^(\d+\.?\d*|\.\d+)$/.test(typed) ? Number(typed) : undefined);
const wholeNumberIn = (typed: string) => (/^\d{1,9}$/.test(typed) ? Number(typed) : undefined);

function durationIn(typed: string) {
  const ms = parseDuration(typed);
  return ms === undefined || ms > MAX_STEP_MS ? undefined : durationFromMs(Math.ceil(ms));
}

function stepsIn(typed: string): number[] | undefined {
  const steps = typed.split(",").map((step) => wholeNumberIn(step.trim().replace(/%$/, "")));
  // Every canary ends at 100, and people write it.
  if (steps.length > 1 && steps.at(-1) === 100) steps.pop();
  return steps.every((step) => step !== undefined) ? steps : undefined;
}

/** The least time that a policy's steps take. */
export function canaryMs({ canary }: RolloutPolicy): number {
  return canary?.stepTime ? canary.steps.length * durationMs(canary.stepTime) : 0;
}

/** A policy from the server, which has its defaults filled in, in a line or two. */
export function describePolicy({ hold, canary, replace }: RolloutPolicy): string[] {
  if (replace) return ["Replace: the old replicas end before the new ones start"];
  if (!canary) return [hold ? "Preview until promoted" : "All traffic once it is ready"];
  const { steps, stepTime, maxErrorPercent, maxLatencyRatio, minRequests } = canary;
  const shares = steps.map((step) => `${step}%`).join(", ");
  const time = formatDuration(stepTime ? durationMs(stepTime) : 0);
  return [
    `${hold ? "Preview until promoted, then a canary" : "Canary"} at ${shares}, for ${time} and ${minRequests} requests a step`,
    `Aborts past ${maxErrorPercent} more points of failed requests, or ${maxLatencyRatio} times the latency`,
  ];
}
