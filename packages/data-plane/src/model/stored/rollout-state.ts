import { isDeepStrictEqual } from "node:util";
import type { KService } from "@flyte-apps/kube";
import { Status_Substate } from "@flyte-apps/shared/api";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import { AUDIENCES, type Audience, narrowerAudience } from "./audience.ts";
import { fateNotes } from "./fate-notes.ts";
import type { KeyPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";
import { policySchema } from "./rollout-policy.ts";
import { isStopped, updatedAt } from "./stored-app.ts";

// An app has a serving version, the last that had all the traffic. At times its newest version is a candidate to follow
// that one. This is what the KService stores of the two; rollout/next.ts says how it changes.

/** In milliseconds since 1970. */
const time = z.int().min(0).max(Date.UTC(9999));

const servingSchema = z.object({
  /** 0 if none has served, or if it is not known which. */
  version: z.int().min(0),
  /** The Revision that ran it last, which may be gone. */
  revision: z.string().optional(),
  digests: z.array(z.string()).optional(),
  /** The widest audience that its code may have. */
  audience: z.enum(AUDIENCES),
});

/** Why the candidate was taken back. */
const abortSchema = z.object({
  cause: z.string(),
  substate: z.custom<Status_Substate>((value) => Object.values<unknown>(Status_Substate).includes(value)).optional(),
  at: time,
  /** The candidate's Revision, and the step of its canary, if it got that far. */
  revision: z.string().optional(),
  step: z.int().min(0).optional(),
  since: time.optional(),
});

/** The strategy of a version that has not passed it. Later specs inherit it. */
const owed = policySchema.optional();

const rolloutSchema = z.object({
  policy: policySchema,
  serving: servingSchema,
  startedAt: time,
  /** The KService's uid. A restored backup has another, and its Revisions' names then mean other pods. */
  uid: z.string(),
  owed,
});

const phase = <P extends string, F extends z.ZodRawShape>(name: P, fields: F) =>
  rolloutSchema.extend({ phase: z.literal(name), ...fields });

/** Marks the template that a phase starts, so that an earlier Revision cannot pass or fail in its place. */
const stamp = z.string().optional();
/** The candidate's Revision. */
const revision = z.string();
/** `replicas` is how many the whole app needs. A `step` past the last one stands for all the traffic. */
const sized = { revision, step: z.int().min(0), replicas: z.int().min(1) };
/** A gate may still send requests to a canary's two hosts, so for a moment both lead to the version that stays. */
const keepsTags = z.literal(true).optional();
/** Why no figures judge a step, and since when. */
const lack = z.object({ text: z.string(), at: time });

const stateSchema = z.discriminatedUnion("phase", [
  /** No candidate is recorded, and Knative gives the traffic to the newest Revision that is ready. */
  z.object({ phase: z.literal("none"), owed }),
  /** The app is stopped, and has a candidate. One that `hasRun` was under way at the stop. */
  phase("stopped", { abort: abortSchema.optional(), hasRun: z.boolean() }),
  /** All pods end. Then the candidate starts, or after an abort the serving version. */
  phase("clearing", { abort: abortSchema.optional() }),
  /** The serving version starts again. Then the candidate's trial begins anew, unless that was aborted. */
  phase("restoring", { stamp, abort: abortSchema.optional(), refusal: z.string().optional() }),
  /** The candidate starts beside the serving version, with no traffic. */
  phase("starting", { stamp }),
  /** The candidate starts while nothing serves. */
  phase("replacing", { stamp }),
  /** After a replace the candidate has the traffic, and must show that it stays up. */
  phase("settling", { revision, since: time }),
  /** `since` is set once Knative routes the preview. */
  phase("held", { revision, since: time.optional() }),
  /** The candidate is scaled up for a step, and has the share of the step before. */
  phase("growing", { ...sized, share: z.int().min(0).max(99), since: time }),
  /** `since` is set once Knative routes the step's share. */
  phase("canary", { ...sized, since: time.optional(), lack: lack.optional() }),
  /** The candidate has passed, and the traffic moves to it. */
  phase("finishing", { revision, keepsTags }),
  /** The traffic moves back to the serving version. */
  phase("aborting", { abort: abortSchema, keepsTags }),
  phase("aborted", { abort: abortSchema }),
]);

export type RolloutState = z.infer<typeof stateSchema>;
export type InPhase<P extends RolloutState["phase"]> = Extract<RolloutState, { phase: P }>;
/** What every phase with a candidate has. */
export type Rollout = z.infer<typeof rolloutSchema>;
export type Serving = z.infer<typeof servingSchema>;
export type Abort = z.infer<typeof abortSchema>;

const NONE: RolloutState = { phase: "none" };

export function stateOf(service: KService): RolloutState {
  if (service.metadata.annotations?.[FLYTE_APPS_KEYS.rollout] === undefined) return NONE;
  return readJson(service.metadata, FLYTE_APPS_KEYS.rollout, stateSchema) ?? stateAfterDamage(service);
}

/** The candidate may have been held, so it counts as taken back. The first target is always the serving version's. */
function stateAfterDamage({ metadata, spec }: KService): RolloutState {
  const revision = spec?.traffic?.[0]?.revisionName;
  if (!revision) return NONE;
  const { version = 0, digests } = fateNotes(metadata).find((note) => note.revision === revision) ?? {};
  const at = updatedAt(metadata);
  const rollout = {
    policy: { hold: true },
    owed: { hold: true },
    serving: { version, revision, digests, audience: "cluster" },
    startedAt: at,
    uid: metadata.uid ?? "",
    abort: { cause: `Its annotation ${FLYTE_APPS_KEYS.rollout} is damaged.`, at },
  } as const;
  return isStopped(metadata) ? { ...rollout, phase: "stopped", hasRun: true } : { ...rollout, phase: "aborting" };
}

export function hasCandidate(state: RolloutState): state is Exclude<RolloutState, InPhase<"none">> {
  return state.phase !== "none";
}

/** The version to go back to, for as long as the candidate has not passed. */
export function servingOf(state: RolloutState): Serving | undefined {
  return state.phase === "none" || state.phase === "finishing" ? undefined : state.serving;
}

export function abortOf(state: RolloutState): Abort | undefined {
  return "abort" in state ? state.abort : undefined;
}

/** The step of the canary that is meant or was aborted, and since when Knative has routed it or the preview. */
export function stepOf(state: RolloutState): { step?: number; since?: number } | undefined {
  if (state.phase === "growing") return { step: state.step };
  return state.phase === "canary" || state.phase === "held" ? state : abortOf(state);
}

/** A narrower audience holds for the serving version too, at once and after an abort. */
export function narrowedTo(state: RolloutState, audience: Audience): RolloutState {
  if (!hasCandidate(state)) return state;
  return { ...state, serving: { ...state.serving, audience: narrowerAudience(audience, state.serving.audience) } };
}

/** Compares two states as they would be stored, so without their undefined fields. */
export function isSameState(a: RolloutState, b: RolloutState): boolean {
  return a === b || isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}

/** The annotations that store this state. A rollout takes `spec.traffic` over from any pin. */
export function rolloutKeys(state: RolloutState): KeyPatch {
  const text = hasCandidate(state) || state.owed ? JSON.stringify(state) : null;
  return { [FLYTE_APPS_KEYS.rollout]: text, [FLYTE_APPS_KEYS.pinned]: null };
}
