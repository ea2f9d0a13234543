import type { CanarySetting } from "@flyte-apps/client";

export const CANARY_LABELS: Record<CanarySetting, string> = {
  steps: "Steps",
  stepTime: "Time a step",
  minRequests: "Requests a step",
  maxErrorPercent: "Failure limit",
  maxLatencyRatio: "Latency limit",
};
