import type { KService, RevisionTemplate, TrafficTarget } from "@flyte-apps/kube";
import { isIdle, sparedBy } from "./idle-template.ts";
import { patched } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";
import type { InPhase, RolloutState } from "./rollout-state.ts";
import { MAX_TAGGED_NAME, tagOf } from "./tags.ts";

// What a rollout's state asks of the cluster: its traffic, its template, and the size of its candidate.

/** While a target names a Revision that does not exist, Knative routes nothing new. */
const NO_REVISION = "flyte-apps-none";

/** The candidate's percentage at a step of its canary. */
export function shareAt({ policy, step }: Pick<InPhase<"canary">, "policy" | "step">): number {
  return policy.canary?.steps[step] ?? 100;
}

/**
 * The KService's `spec.traffic`. Without one, Knative gives all of it to the newest Revision that is ready, which could
 * be a held one. So the traffic is named until the candidate has passed, even while the serving Revision is gone.
 */
export function trafficOf(state: RolloutState, service: KService): TrafficTarget[] | undefined {
  if (state.phase === "none") return undefined;
  const serving = state.serving.revision ?? NO_REVISION;
  const target = (revisionName: string, percent: number, side?: "serving" | "candidate"): TrafficTarget => {
    const tag = side && service.metadata.name.length <= MAX_TAGGED_NAME && tagOf(service, side);
    return { revisionName, percent, latestRevision: false, ...(tag && { tag }) };
  };
  const split = (first: string, second: string, share: number) => [
    target(first, 100 - share, "serving"),
    target(second, share, "candidate"),
  ];

  switch (state.phase) {
    case "stopped":
    case "clearing":
    case "aborted":
      return [target(serving, 100)];
    case "restoring":
    case "starting":
    case "replacing":
      // Knative ignores the minimum of a Revision that no target stands for, and may collect it as garbage.
      return [target(serving, 100), { latestRevision: true, percent: 0 }];
    case "settling":
      return [target(state.revision, 100)];
    case "held":
      return [target(serving, 100), target(state.revision, 0, "candidate")];
    case "growing":
      return split(serving, state.revision, state.share);
    case "canary":
      return split(serving, state.revision, shareAt(state));
    case "finishing":
      return state.keepsTags && split(state.revision, state.revision, 100);
    case "aborting":
      return state.keepsTags ? split(serving, serving, 0) : [target(serving, 100)];
  }
}

/** The candidate's share, while both versions have a host and the gate may pick between them. */
export function splitShareOf(state: RolloutState): number | undefined {
  if (state.phase === "canary") return shareAt(state);
  return state.phase === "growing" && state.share > 0 ? state.share : undefined;
}

/** Whose pods a template makes. One that runs nothing has the sweep end every Revision but the one that it spares. */
export type TemplateUse = { runs: "newest" | "serving"; stamp?: string } | { runs: "nothing"; spares?: string };

/** What the KService's template must be. Undefined where the phase leaves it as it is. */
export function templateOf(state: RolloutState): TemplateUse | undefined {
  switch (state.phase) {
    case "starting":
    case "replacing":
      return { runs: "newest", stamp: state.stamp };
    case "restoring":
      return state.refusal ? undefined : { runs: "serving", stamp: state.stamp };
    case "stopped":
    case "clearing":
      return { runs: "nothing" };
    case "aborted":
      return { runs: "nothing", spares: state.serving.revision };
    default:
      return undefined;
  }
}

export function withStamp(template: RevisionTemplate, stamp: string | undefined): RevisionTemplate {
  const annotations = patched(template.metadata?.annotations, { [FLYTE_APPS_KEYS.rolledOutAt]: stamp ?? null });
  return { ...template, metadata: { ...template.metadata, annotations } };
}

export function hasTemplate({ spec, status }: KService, wanted: TemplateUse | undefined): boolean {
  const template = spec?.template;
  if (!wanted) return true;
  if (wanted.runs !== "nothing")
    return !isIdle(template) && template?.metadata?.annotations?.[FLYTE_APPS_KEYS.rolledOutAt] === wanted.stamp;
  // Where the serving version was started again, its own template makes no other pods.
  const isServingTemplate = wanted.spares !== undefined && status?.latestCreatedRevisionName === wanted.spares;
  return isIdle(template) ? sparedBy(template) === wanted.spares : isServingTemplate;
}

/** Whether the KService's template is that of its newest version. */
export function runsNewest(state: RolloutState, service: KService): boolean {
  const wanted = templateOf(state);
  return wanted
    ? wanted.runs === "newest" && hasTemplate(service, wanted)
    : state.phase !== "aborting" && state.phase !== "restoring";
}

/** Whether an abort has left the serving version with a template of its own, as it does after starting that again. */
export function servesOwnTemplate(state: RolloutState, service: KService): boolean {
  return state.phase === "aborted" && !isIdle(service.spec?.template) && hasTemplate(service, templateOf(state));
}

/** Whether the serving version has been ended, or is about to be, and must be fit to start again. */
export function countsOnRestoring(state: RolloutState): state is InPhase<"clearing" | "restoring"> {
  return state.phase === "restoring" || (state.phase === "clearing" && state.serving.version > 0);
}

/** The replicas that the candidate must have whatever its load: enough for its share, and never none on trial. */
export function floorOf(state: RolloutState): { revision: string; replicas: number } | undefined {
  if (state.phase === "settling") return { revision: state.revision, replicas: 1 };
  if (state.phase !== "growing" && state.phase !== "canary") return undefined;
  return { revision: state.revision, replicas: Math.ceil((state.replicas * shareAt(state)) / 100) };
}
