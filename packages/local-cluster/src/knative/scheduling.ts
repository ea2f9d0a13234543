import type { PodSpec } from "@flyte-apps/kube";
import type { ConditionState } from "../conditions.ts";

/** The one resource that the node lacks. A stopped app asks for it, so that it can never run. */
const MISSING_RESOURCE = "flyte.org/stopped";

export const UNSCHEDULABLE: ConditionState = {
  status: "False",
  reason: "Unschedulable",
  message: `0/1 nodes are available: 1 Insufficient ${MISSING_RESOURCE}.`,
};

export function fitsNode(spec: PodSpec | undefined): boolean {
  return !spec?.containers.some(({ resources }) =>
    Number({ ...resources?.limits, ...resources?.requests }[MISSING_RESOURCE]),
  );
}
