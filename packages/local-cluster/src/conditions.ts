import type { KubeCondition } from "@flyte-apps/kube";
import { timestamp } from "./timestamp.ts";

export type ConditionState = Omit<KubeCondition, "type" | "lastTransitionTime">;

export const TRUE: ConditionState = { status: "True" };

/** Conditions sorted by type, as Knative does. One that did not change keeps its transition time. */
export function toConditions(states: Record<string, ConditionState>, previous: KubeCondition[] = []): KubeCondition[] {
  return Object.entries(states)
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([type, state]) => {
      const same = previous.find(
        (old) => old.type === type && old.status === state.status && old.reason === state.reason,
      );
      return { type, ...state, lastTransitionTime: same?.lastTransitionTime ?? timestamp() };
    });
}
