import { formatAmount, RESOURCE_LABELS } from "@flyte-apps/shared";
import type { Usage } from "@flyte-apps/shared/api";

export const WHAT_IS_RESERVED =
  "Used is what pods request now. Reserved is the part that minimum replicas hold even when idle, and a deploy must fit beside it.";

export function labelOf({ resource }: Usage): string {
  return (RESOURCE_LABELS as Record<string, string>)[resource] ?? resource;
}

/** Such as "1.5 of 4", or "1.5" where there is no limit. */
export function describeUse({ resource, used, limit }: Usage): string {
  return formatAmount(resource, used) + (limit === undefined ? "" : ` of ${formatAmount(resource, limit)}`);
}

/** Such as "2.5 left", "0.5 over" or "no limit". */
export function describeRoom({ resource, used, limit }: Usage): string {
  if (limit === undefined) return "no limit";
  return `${formatAmount(resource, Math.abs(limit - used))} ${used > limit ? "over" : "left"}`;
}

const NEARLY_FULL = 0.9;

export function pressureOf({ used, limit = Infinity }: Usage): "over" | "tight" | "roomy" {
  if (used > limit) return "over";
  return used > 0 && used >= limit * NEARLY_FULL ? "tight" : "roomy";
}
