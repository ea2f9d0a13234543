import { hasStatus } from "@flyte-apps/kube";
import { podRefusalIn } from "./knative-refusals.ts";

/** Whether Kubernetes refused a pod for a ResourceQuota. A new quota refuses all until its use has been counted. */
export function isQuotaRefusal(message = ""): boolean {
  return /\b(exceeded|status unknown for) quota\b/.test(message);
}

/**
 * For `.catch` on a dry run, in which Knative also tries a pod. It does so after its own checks, and the quota is the
 * last of Kubernetes'. A full one says nothing of the real write, after which old pods end or idle apps make room.
 */
export function unlessOnlyForQuota(error: unknown): undefined {
  if (!(hasStatus(error, 400) && isQuotaRefusal(podRefusalIn(error.message)))) throw error;
}
