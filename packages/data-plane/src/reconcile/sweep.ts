import { generationOf, isFullyRouted } from "../model/status/workload.ts";
import { isIdle, sparedBy } from "../model/stored/idle-template.ts";
import type { Step } from "./step.ts";

/**
 * Ends pods at once, by deleting every Revision that is older than the last idle one, even if the app has been started
 * since. Knative would create its latest Revision again as it was, so that one waits until the KService names a newer.
 * The idle Revision itself goes once a later one has all the traffic.
 */
export const sweep: Step = ({ service, revisions }) => {
  const latest = revisions.find(({ metadata }) => metadata.name === service.status?.latestCreatedRevisionName);
  // If the Revision that has the traffic went first, Knative would route to an older one, which may have been held.
  const oldestFirst = revisions.toSorted((a, b) => generationOf(a) - generationOf(b));
  const lastIdle = oldestFirst.findLast(isIdle);
  if (!latest || !lastIdle) return undefined;
  const keptFrom = Math.min(generationOf(lastIdle) + Number(isFullyRouted(service)), generationOf(latest));
  const doomed = oldestFirst.find(
    (revision) =>
      generationOf(revision) < keptFrom &&
      revision.metadata.name !== sparedBy(lastIdle) &&
      !revision.metadata.deletionTimestamp,
  );
  return doomed && { write: { deleteRevision: doomed } };
};
