import type { KubeCondition } from "@flyte-apps/data-plane";
import { timestamp } from "./timestamp.ts";

export type Verdict = Omit<KubeCondition, "type" | "lastTransitionTime">;

export const TRUE: Verdict = { status: "True" };

/** Conditions sorted by type, as Knative does. One that did not change keeps its transition time. */
export function toConditions(verdicts: Record<string, Verdict>, previous: KubeCondition[] = []): KubeCondition[] {
  return Object.entries(verdicts)
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([type, verdict]) => {
      const same = previous.find(
        (old) => old.type === type && old.status === verdict.status && old.reason === verdict.reason,
      );
      return { type, ...verdict, lastTransitionTime: same?.lastTransitionTime ?? timestamp() };
    });
}
