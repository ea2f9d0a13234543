import { KNATIVE, type Revision } from "@flyte-apps/kube";
import { isObserved, type Workload } from "../model/status/workload.ts";
import { isStopped, storedId } from "../model/stored/stored-app.ts";
import type { Step } from "./step.ts";

/**
 * The Revisions to delete so that a stopped app's pods go at once: all that are older than the stop's own,
 * and none before that one exists, since Knative would create the latest again as it was. Revisions of a
 * later start are newer, so even an outdated view cannot pick one.
 */
export function revisionsToSweep({ service, revisions }: Workload): Revision[] {
  if (!isStopped(service.metadata) || !storedId(service) || !isObserved(service)) return [];
  const own = revisions.find(({ metadata }) => metadata.name === service.status?.latestCreatedRevisionName);
  if (own?.metadata.annotations?.[KNATIVE.minScale] !== "0") return [];
  const generation = ({ metadata }: Revision) => Number(metadata.labels?.[KNATIVE.generation]);
  return revisions.filter((revision) => generation(revision) < generation(own) && !revision.metadata.deletionTimestamp);
}

export const sweep: Step = (workload) => {
  const [revision] = revisionsToSweep(workload);
  return revision && { write: { deleteRevision: revision } };
};
