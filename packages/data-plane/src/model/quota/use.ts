import { KNATIVE, type ObjectMeta, type Pod, type Revision, type StringMap } from "@flyte-apps/kube";
import { isFinished, isLive, isObserved, podsOf, revisionNamed, type Workload } from "../status/workload.ts";
import { isIdle } from "../stored/idle-template.ts";
import { isStopped } from "../stored/stored-app.ts";
import { larger, NOTHING, replicaSize, type Size, sum, times } from "./size.ts";

// In all of these, `defaults` are the requests of a container that names none.

/** What an app's pods request now, those that are ending too, and at least what it has reserved. */
export function usedBy(workload: Workload, defaults: StringMap): Size {
  const pods = workload.pods.filter((pod) => !isFinished(pod));
  return larger(sum(pods.map((pod) => sizeOfPod(pod, defaults))), reservedBy(workload, defaults));
}

/**
 * What an app holds however idle it is, which is its minimum replicas. A version on trial counts beside the one that
 * serves. In a plain update only the larger of the two does, as one of them is about to go.
 */
export function reservedBy(workload: Workload, defaults: StringMap): Size {
  if (isStopped(workload.service.metadata)) return NOTHING;
  const routed = routedRevisions(workload).map((revision) =>
    times(sizeOfPodsOf(workload, revision, defaults) ?? NOTHING, minimumOf(revision)),
  );
  return larger(sum(routed), reservedByTemplate(workload, defaults));
}

/** Knative ignores the minimum of every other Revision, once that has started. */
export function routedRevisions({ service, revisions }: Workload): Revision[] {
  const targets = service.status?.traffic ?? [];
  return revisions.filter(({ metadata }) => targets.some(({ revisionName }) => revisionName === metadata.name));
}

/** The size of one of a Revision's pods, if it has any. */
export function sizeOfPodsOf(workload: Workload, revision: Revision, defaults: StringMap): Size | undefined {
  const pod = podsOf(workload, revision.metadata.name).find(isLive);
  return pod && sizeOfPod(pod, defaults);
}

/** The minimum replicas of a template or a Revision. */
export function minimumOf({ metadata }: { metadata?: Pick<ObjectMeta, "annotations"> }): number {
  return Number(metadata?.annotations?.[KNATIVE.minScale]) || 0;
}

/** It counts from the write on, before there is any pod, and until Knative gives its Revision up. */
function reservedByTemplate(workload: Workload, defaults: StringMap): Size {
  const { service } = workload;
  const template = service.spec?.template;
  const newest = isObserved(service) ? revisionNamed(workload, service.status?.latestCreatedRevisionName) : undefined;
  const isGivenUp = newest?.status?.desiredReplicas === 0;
  if (!template || isIdle(template) || isGivenUp || minimumOf(template) === 0) return NOTHING;
  return times(replicaSize(template, defaults), minimumOf(template));
}

function sizeOfPod({ spec }: Pod, defaults: StringMap): Size {
  return spec ? replicaSize({ spec }, defaults) : NOTHING;
}
