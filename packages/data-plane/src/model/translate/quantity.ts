import { sizeOf } from "@flyte-apps/kube/quantity";
import type { Mistakes } from "./mistakes.ts";

export function checkQuantity(text: string, field: string, mistakes: Mistakes): void {
  if (!Number.isNaN(sizeOf(text))) return;
  mistakes.add(field, "must be a non-negative Kubernetes quantity such as 2, 500m, 512Mi or 1G", text);
}
