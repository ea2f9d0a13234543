import { conditionOf, deploymentName, KNATIVE, type Pod, type Revision } from "@flyte-apps/kube";
import { isOfStop } from "../stored/stop-template.ts";
import { byLastTime, evictionOf, podFailure, podProgress, waitForNode, withDetail } from "./pod-health.ts";
import { isLive, isServing, type Workload } from "./workload.ts";

/** The workload, with its newest Revision picked out. */
export interface Rollout extends Workload {
  name: string | undefined;
  revision: Revision | undefined;
  live: Pod[];
  ready: number;
}

const podsOf = ({ pods }: Workload, name: string | undefined) =>
  pods.filter((pod) => pod.metadata.labels?.[KNATIVE.revision] === name);

export function rolloutOf(workload: Workload): Rollout {
  const name = workload.service.status?.latestCreatedRevisionName;
  const live = podsOf(workload, name).filter(isLive);
  const revision = workload.revisions.find(({ metadata }) => metadata.name === name);
  return { ...workload, name, revision, live, ready: live.filter(isServing).length };
}

/** Why the Revision has fewer ready pods than it wants. */
export function shortfall(rollout: Rollout): string | undefined {
  const { live, revision, warnings } = rollout;
  const unready = live.filter((pod) => !isServing(pod));
  const [first] = unready;
  const cause = unready.map((pod) => podFailure(pod, warnings) ?? waitForNode(pod)).find(Boolean);
  return cause?.message ?? podRefusal(rollout) ?? (first && podProgress(first, revision, warnings).message);
}

/** Why Kubernetes does not create the pods that are missing, such as a quota. */
export function podRefusal({ name = "", revision, live, warnings }: Rollout): string | undefined {
  if (live.length >= (revision?.status?.desiredReplicas ?? 1)) return undefined;
  const refusals = warnings.filter(
    ({ reason, involvedObject }) =>
      reason === "FailedCreate" && involvedObject.name?.startsWith(`${deploymentName(name)}-`),
  );
  const message = byLastTime(refusals).at(-1)?.message;
  // Each try has another pod's name, which says nothing.
  return message && withDetail("Kubernetes refused a pod", message.replace(/^.*?is forbidden: /, ""));
}

export function lastEviction(rollout: Rollout): string | undefined {
  return podsOf(rollout, rollout.name).map(evictionOf).findLast(Boolean);
}

/** What answers requests while the newest Revision cannot. */
export function fallback(rollout: Rollout): string | undefined {
  const { service, name, revisions } = rollout;
  const older = service.status?.traffic?.find(({ revisionName, percent }) => revisionName !== name && percent !== 0);
  const routed = revisions.find(({ metadata }) => metadata.name === older?.revisionName);
  if (!routed || isOfStop(routed) || conditionOf(routed, "Ready")?.status !== "True") return undefined;
  const pods = podsOf(rollout, routed.metadata.name).filter(isLive);
  if (pods.some(isServing)) return `The older Revision ${routed.metadata.name} still serves.`;
  const { [KNATIVE.initialScale]: initialScale, [KNATIVE.progressDeadline]: deadline } =
    routed.metadata.annotations ?? {};
  // The first is ready without ever having run, and the second is a stop that only scaled the app to zero.
  if (pods.length > 0 || initialScale === "0" || deadline === "2s") return undefined;
  return `Requests go to the older Revision ${routed.metadata.name}, which is scaled to zero.`;
}
