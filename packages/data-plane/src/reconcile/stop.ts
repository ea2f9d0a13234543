import { KNATIVE, type Revision } from "@flyte-apps/kube";
import { generationOf, isFullyRouted, isObserved, type Workload } from "../model/status/workload.ts";
import { exposureKeys } from "../model/stored/exposure.ts";
import { isOfStop, sparedBy, stopsAll, stopTemplate } from "../model/stored/stop-template.ts";
import { isStopped } from "../model/stored/stored-app.ts";
import { patchOf, type Step } from "./step.ts";

/**
 * The Revisions to delete so that stopped code goes at once: all that are older than a stop's own, even if the app
 * has been started since. Knative would create its latest Revision again as it was, so that one waits until the
 * KService names a newer. A stop's own goes once a later start has the traffic. A rollout ends pods in the
 * same way, and may spare the Revision that serves.
 */
export function revisionsToSweep({ service, revisions }: Workload): Revision[] {
  const latest = revisions.find(({ metadata }) => metadata.name === service.status?.latestCreatedRevisionName);
  if (!latest) return [];
  // Flyte's Go service marks no template, so its stop is known by what the KService says now.
  const latestStops =
    isStopped(service.metadata) && isObserved(service) && latest.metadata.annotations?.[KNATIVE.minScale] === "0";
  const stops = [...revisions.filter(isOfStop), ...(latestStops ? [latest] : [])];
  const lastStop = Math.max(0, ...stops.map(generationOf));
  const keptFrom = Math.min(isFullyRouted(service) ? lastStop + 1 : lastStop, generationOf(latest));
  const spared = sparedBy(stops.find((stop) => generationOf(stop) === lastStop));
  return revisions
    .filter((revision) => generationOf(revision) < keptFrom && revision.metadata.name !== spared)
    .filter(({ metadata }) => !metadata.deletionTimestamp);
}

export const sweep: Step = (workload) => {
  const [revision] = revisionsToSweep(workload);
  return revision && { write: { deleteRevision: revision } };
};

/** A stop that only scaled the app to zero, as Flyte's Go service does, can be undone by any caller in the cluster. */
export const hardenStop: Step = ({ service }) => {
  if (!isStopped(service.metadata) || !service.spec || stopsAll(service.spec.template)) return undefined;
  return patchOf(service, exposureKeys("hidden"), {
    template: stopTemplate(service.spec.template).patch,
    traffic: null,
  });
};
