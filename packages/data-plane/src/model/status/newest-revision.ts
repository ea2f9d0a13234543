import { conditionOf, deploymentName, KNATIVE, type Pod, type Revision } from "@flyte-apps/kube";
import { isIdle } from "../stored/idle-template.ts";
import { byLastTime, evictionOf, podFailure, podProgress, waitForNode, withDetail } from "./pod-health.ts";
import { nameOfOld, versionRunBy } from "./revision-versions.ts";
import { capitalized } from "./wording.ts";
import { isLive, isServing, podsOf, revisionNamed, type Workload } from "./workload.ts";

/** The workload, with its newest Revision picked out. */
export interface Newest extends Workload {
  name: string | undefined;
  revision: Revision | undefined;
  live: Pod[];
  ready: number;
}

export function newestOf(workload: Workload): Newest {
  const name = workload.service.status?.latestCreatedRevisionName;
  const live = podsOf(workload, name).filter(isLive);
  const revision = revisionNamed(workload, name);
  return { ...workload, name, revision, live, ready: live.filter(isServing).length };
}

/** Why the Revision has fewer ready pods than it wants. */
export function shortfall(newest: Newest): string | undefined {
  const { live, revision, warnings } = newest;
  const unready = live.filter((pod) => !isServing(pod));
  const [first] = unready;
  const cause = unready.map((pod) => podFailure(pod, warnings) ?? waitForNode(pod)).find(Boolean);
  return cause?.message ?? podRefusal(newest) ?? (first && podProgress(first, revision, warnings).message);
}

/** Why Kubernetes does not create the pods that are missing, such as a quota. */
export function podRefusal({ name = "", revision, live, warnings }: Newest): string | undefined {
  if (live.length >= (revision?.status?.desiredReplicas ?? 1)) return undefined;
  const refusals = warnings.filter(
    ({ reason, involvedObject }) =>
      reason === "FailedCreate" && involvedObject.name?.startsWith(`${deploymentName(name)}-`),
  );
  const message = byLastTime(refusals).at(-1)?.message;
  // Each try has another pod's name, which says nothing.
  return message && withDetail("Kubernetes refused a pod", message.replace(/^.*?is forbidden: /, ""));
}

export function lastEviction(newest: Newest): string | undefined {
  return podsOf(newest, newest.name).map(evictionOf).findLast(Boolean);
}

/** What answers requests while the newest Revision cannot. */
export function fallback(newest: Newest): string | undefined {
  const { service, name } = newest;
  const older = service.status?.traffic?.find(({ revisionName, percent }) => revisionName !== name && percent !== 0);
  const routed = revisionNamed(newest, older?.revisionName);
  if (!routed || isIdle(routed) || conditionOf(routed, "Ready")?.status !== "True") return undefined;
  const pods = podsOf(newest, routed.metadata.name).filter(isLive);
  const version = nameOfOld(service, versionRunBy(service, routed.metadata.name));
  if (pods.some(isServing)) return `${capitalized(version)} still serves.`;
  const { [KNATIVE.initialScale]: initialScale, [KNATIVE.progressDeadline]: deadline } =
    routed.metadata.annotations ?? {};
  // The first is ready without ever having run, and the second is a stop that only scaled the app to zero.
  if (pods.length > 0 || initialScale === "0" || deadline === "2s") return undefined;
  return `Requests go to ${version}, which is scaled to zero.`;
}
