import { conditionOf, deploymentName, type KubeCondition } from "@flyte-apps/kube";
import { Status_DeploymentStatus as Phase, Status_Substate as Substate } from "@flyte-apps/shared/api";
import { isQuotaRefusal } from "../quota-refusal.ts";
import type { Newest } from "./newest-revision.ts";
import { byLastTime, type Verdict, withDetail } from "./pod-health.ts";
import { sentences } from "./wording.ts";
import { isLive } from "./workload.ts";

/** Knative says that a Revision is not ready as soon as a quota refuses a pod, but Kubernetes goes on trying. */
export function isWaitForQuota(condition: KubeCondition | undefined): boolean {
  return condition?.reason === "FailedCreate" && isQuotaRefusal(condition.message);
}

/** The verdict on a Revision that has no pod for want of quota. */
export function waitsForQuota({ revision, live, pods }: Newest): Verdict | undefined {
  const readiness = conditionOf(revision, "Ready");
  if (live.length > 0 || !isWaitForQuota(readiness)) return undefined;
  const wayOut = pods.some(isLive) ? "Its old replicas hold some; a deploy with --replace ends them first." : undefined;
  const message = sentences(withDetail("Waiting for room in the quota", causeIn(readiness?.message)), wayOut);
  return {
    phase: Phase.PENDING,
    substate: Substate.SUBSTATE_UNSPECIFIED,
    message,
    time: readiness?.lastTransitionTime,
  };
}

/** Once Knative has given a Revision up, only an event recalls that the quota kept its pods out. */
export function lastQuotaRefusal({ name = "", warnings }: Newest): string | undefined {
  const refusals = warnings.filter(
    ({ involvedObject, message }) =>
      involvedObject.name?.startsWith(`${deploymentName(name)}-`) && isQuotaRefusal(message),
  );
  const last = byLastTime(refusals).at(-1);
  return last && withDetail("Kubernetes refused a pod", causeIn(last.message));
}

/** Each try has another pod's name, which says nothing. */
function causeIn(message = ""): string {
  return message.replace(/^.*?is forbidden: /, "");
}
