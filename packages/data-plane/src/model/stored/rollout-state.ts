import type { KService, TrafficTarget } from "@flyte-apps/kube";
import { Status_Substate } from "@flyte-apps/shared/api";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import type { KeyPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "./names.ts";
import { policySchema } from "./rollout-policy.ts";
import { isOfStop } from "./stop-template.ts";
import { isStopped } from "./stored-app.ts";

/** In milliseconds since 1970. */
const time = z.int().min(0).max(Date.UTC(9999));

const stateSchema = z.object({
  /**
   * A replace goes from `clearing` to `starting`, and back through `aborting` and `restoring`. The others go from
   * `starting` through `preview` and `canary` to `finishing`, and back through `aborting`.
   */
  phase: z.enum(["clearing", "starting", "preview", "canary", "finishing", "aborting", "restoring", "aborted"]),
  policy: policySchema,
  /** The KService's uid and spec-sha, which tell when it was restored from a backup or written by another service. */
  uid: z.string(),
  specSha: z.string(),
  startedAt: time,
  /** What to go back to. Its version is 0 if unknown, and it has no Revision while that must be made again. */
  old: z
    .object({ version: z.int().min(0), revision: z.string().optional(), digests: z.array(z.string()).optional() })
    .optional(),
  /** In a replace, the Revision that keeps the traffic until it is gone, or an unfinished rollout's would get it. */
  ending: z.string().optional(),
  /** The new version's Revision, once that is ready or has failed. */
  revision: z.string().optional(),
  step: z.int().min(0).optional(),
  /** Since when Knative routes this preview or step. */
  since: time.optional(),
  /** Why no figures judge this step, and since when. */
  note: z.object({ kind: z.enum(["noSource", "noAnswer", "fewRequests", "noLatency"]), at: time }).optional(),
  cause: z.string().optional(),
  /** The status's substate for that cause. */
  substate: z.custom<Status_Substate>((value) => Object.values<unknown>(Status_Substate).includes(value)).optional(),
  abortedAt: time.optional(),
});

export type RolloutState = z.infer<typeof stateSchema>;
export type OldVersion = NonNullable<RolloutState["old"]>;
export type NoteKind = NonNullable<RolloutState["note"]>["kind"];

export function hasRolloutKey({ metadata }: KService): boolean {
  return metadata.annotations?.[FLYTE_APPS_KEYS.rollout] !== undefined;
}

/** As stored, even if another writer has since overtaken it. */
export function storedRollout({ metadata }: KService): RolloutState | undefined {
  return readJson(metadata, FLYTE_APPS_KEYS.rollout, stateSchema);
}

/** The rollout that is under way or was aborted. Flyte's Go service keeps our annotation while it replaces the rest. */
export function rolloutOf(service: KService): RolloutState | undefined {
  const state = storedRollout(service);
  if (!state || isStopped(service.metadata) || state.specSha !== specShaOf(service)) return undefined;
  const [named] = trafficOf(state) ?? [];
  if (named) return routesTo(service, named.revisionName) ? state : undefined;
  const endsPods = ["clearing", "aborting", "aborted"].includes(state.phase);
  return endsPods === isOfStop(service.spec?.template) ? state : undefined;
}

export function specShaOf({ metadata }: KService): string {
  return metadata.annotations?.[FLYTE_KEYS.specSha] ?? "";
}

export function routesTo({ spec }: KService, revision: string | undefined): boolean {
  return spec?.traffic?.some(({ revisionName }) => revisionName && revisionName === revision) ?? false;
}

export function isAborted(state: RolloutState | undefined): boolean {
  return state?.abortedAt !== undefined;
}

/** Whether the KService's template is the current version's, and neither the old one's nor one that cannot run. */
export function runsCurrentVersion(state: RolloutState | undefined): boolean {
  return state?.phase !== "clearing" && !isAborted(state);
}

/** The new version's percentage at this step of a canary. */
export function shareAt({ policy, step = 0 }: RolloutState): number {
  return policy.canary?.steps[step] ?? 0;
}

/** Knative puts it before the KService's name in a host, which could be another app's if the tag were a plain word. */
export function previewTag({ uid }: Pick<RolloutState, "uid">): string {
  return `p${uid.slice(0, 6)}`;
}

/** The KService's `spec.traffic` in this state. Without one, all of it follows the newest Revision that is ready. */
export function trafficOf(state: RolloutState): TrafficTarget[] | undefined {
  const { phase, old, revision, ending } = state;
  const named = (revisionName: string | undefined, percent: number) => ({
    revisionName,
    percent,
    latestRevision: false,
  });
  if (ending) return [named(ending, 100)];
  if (!old?.revision || phase === "finishing") return undefined;
  const share = phase === "canary" ? shareAt(state) : 0;
  const toOld = named(old.revision, 100 - share);
  // Knative ignores the minimum of a Revision that no target stands for, and may collect it as garbage.
  if (phase === "starting") return [toOld, { latestRevision: true, percent: 0 }];
  if (phase === "preview") return [toOld, { ...named(revision, 0), tag: previewTag(state) }];
  return phase === "canary" ? [toOld, named(revision, share)] : [toOld];
}

/** The annotations that store this state, or none. A rollout takes `spec.traffic` over from any pin. */
export function rolloutKeys(state: RolloutState | undefined): KeyPatch {
  return { [FLYTE_APPS_KEYS.rollout]: state ? JSON.stringify(state) : null, [FLYTE_APPS_KEYS.pinned]: null };
}
