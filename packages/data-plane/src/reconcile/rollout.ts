import { type Event, next } from "../model/rollout/next.ts";
import { observe } from "../model/rollout/observe.ts";
import { statePatch } from "../model/rollout/state-patch.ts";
import { isFullyRouted } from "../model/status/workload.ts";
import { pinnedDigests } from "../model/stored/digests.ts";
import { clearingTemplate } from "../model/stored/idle-template.ts";
import { hasTemplate, templateOf } from "../model/stored/rollout-layout.ts";
import { hasCandidate, stateOf } from "../model/stored/rollout-state.ts";
import { versionOf } from "../model/stored/stored-app.ts";
import { judgeWhenDue } from "./canary.ts";
import { patchOf, type Step } from "./step.ts";

/** Tells the rollout what the cluster shows, and stores the state that follows. */
export const moveRollout: Step = (workload, { now, reading }) => {
  const { service } = workload;
  const state = stateOf(service);
  // Nearly all apps are like this, and each is looked at whenever one of its pods changes.
  if (!hasCandidate(state) && (!service.status?.traffic || isFullyRouted(service))) return undefined;
  const seen = observe(workload, state, now);
  const looked = next(state, { type: "look" }, seen);
  const { event, ask, lookAgainAt = looked.lookAgainAt } = looked.judge ? judgeWhenDue(looked.judge, reading, now) : {};
  const patch = statePatch(workload, event ? next(state, event, seen).state : looked.state);
  if (patch) return { write: { resource: "services", name: service.metadata.name, patch } };
  return ask || lookAgainAt ? { ask, lookAgainAt } : undefined;
};

/** Gives the KService the template that its rollout's state asks for. */
export const applyTemplate: Step = (workload, { now }) => {
  const { service } = workload;
  const state = stateOf(service);
  const wanted = templateOf(state);
  if (!wanted || !hasCandidate(state) || !service.spec || hasTemplate(service, wanted)) return undefined;
  if (wanted.runs === "nothing")
    return patchOf(service, {}, { template: clearingTemplate(service.spec.template, wanted.spares).patch });
  const { version, digests } =
    wanted.runs === "serving" ? state.serving : { version: versionOf(service), digests: pinnedDigests(service) };
  const orElse = (reason: string) => {
    const refused: Event = { type: "refused", reason };
    return statePatch(workload, next(state, refused, observe(workload, state, now)).state);
  };
  return { write: { run: { version, digests, stamp: wanted.stamp }, service, orElse } };
};
