import { KNATIVE, type KService, type RevisionTemplate, type StringMap } from "@flyte-apps/kube";
import { shareOf, type Workload } from "../status/workload.ts";
import { isIdle } from "../stored/idle-template.ts";
import { hasTrial } from "../stored/rollout-policy.ts";
import { hasCandidate, servingOf, stateOf } from "../stored/rollout-state.ts";
import { isStopped } from "../stored/stored-app.ts";
import { NOTHING, replicaSize, type Size, sum, times } from "./size.ts";
import { minimumOf, routedRevisions, sizeOfPodsOf } from "./use.ts";

/** What one version of an app asks of a quota. */
export interface Demand {
  replica: Size;
  /** The replicas that must run together before it serves. Even an app that scales to zero needs one. */
  toStart: number;
  min: number;
  max: number;
}

export const NO_DEMAND: Demand = { replica: NOTHING, toStart: 0, min: 0, max: 0 };

export function demandOf(template: RevisionTemplate, defaults: StringMap): Demand {
  return demandFor(replicaSize(template, defaults), template);
}

/** That of the app as it runs. After an abort its template is idle, and only its pods tell. */
export function presentDemand(workload: Workload, defaults: StringMap): Demand {
  const { metadata, spec } = workload.service;
  if (!spec || isStopped(metadata)) return NO_DEMAND;
  if (!isIdle(spec.template)) return demandOf(spec.template, defaults);
  const [serving] = routedRevisions(workload);
  const replica = serving && sizeOfPodsOf(workload, serving, defaults);
  return replica ? demandFor(replica, serving) : NO_DEMAND;
}

/** What the app's old replicas go on holding until those of `next` serve. */
export function heldDuringUpdate(workload: Workload, next: KService, defaults: StringMap): Size {
  const state = stateOf(next);
  if (isStopped(workload.service.metadata) || state.phase === "clearing" || state.phase === "replacing") return NOTHING;
  const named = servingOf(state)?.revision;
  const serving = routedRevisions(workload).filter(({ metadata }) =>
    named ? metadata.name === named : shareOf(workload.service, metadata.name) > 0,
  );
  // An old version that scales to zero makes room when it is idle, but during a trial it must be able to answer.
  const atLeast = hasCandidate(state) && hasTrial(state.policy) ? 1 : 0;
  return sum(
    serving.map((revision) => {
      const replica = sizeOfPodsOf(workload, revision, defaults) ?? presentDemand(workload, defaults).replica;
      return times(replica, Math.max(atLeast, minimumOf(revision)));
    }),
  );
}

function demandFor(replica: Size, { metadata }: Pick<RevisionTemplate, "metadata">): Demand {
  const { [KNATIVE.initialScale]: initial, [KNATIVE.maxScale]: max } = metadata?.annotations ?? {};
  const min = minimumOf({ metadata });
  return { replica, toStart: Math.max(1, min, Number(initial) || 0), min, max: Number(max) || Infinity };
}
