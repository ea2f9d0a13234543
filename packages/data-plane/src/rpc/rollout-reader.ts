import type { MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { Figures } from "@flyte-apps/kube";
import { Rollout_Phase, type RolloutSchema } from "@flyte-apps/shared/api";
import { LRUCache } from "lru-cache";
import type { Settings } from "../config.ts";
import { compare, questionOf, type Reading, type Sources } from "../figures/compare.ts";
import { readSeries, type Series } from "../figures/series.ts";
import { errorPercent, hasEnough } from "../model/rollout/judge-figures.ts";
import { policyMessage } from "../model/rollout/policy-message.ts";
import { previewOf } from "../model/status/ingress.ts";
import { currentRevision } from "../model/status/revision-versions.ts";
import { NOTES } from "../model/status/rollout-verdict.ts";
import { isServing, podsOf, shareOf, type Workload } from "../model/status/workload.ts";
import { type RolloutState, rolloutOf } from "../model/stored/rollout-state.ts";
import { versionOf } from "../model/stored/stored-app.ts";

const PHASES: Record<RolloutState["phase"], Rollout_Phase> = {
  clearing: Rollout_Phase.CLEARING,
  starting: Rollout_Phase.STARTING,
  preview: Rollout_Phase.PREVIEW,
  canary: Rollout_Phase.CANARY,
  finishing: Rollout_Phase.FINISHING,
  aborting: Rollout_Phase.ABORTING,
  restoring: Rollout_Phase.ABORTING,
  aborted: Rollout_Phase.ABORTED,
};

/** However many follow a rollout, Prometheus is asked about it once in this time. */
const FRESH_MS = 1000;

interface Measured {
  reading?: Reading;
  series?: Series;
}

/** Answers GetRollout, from the index and the source of figures. */
export class RolloutReader {
  readonly #source: Sources;
  readonly #settings: Settings;
  readonly #recent = new LRUCache<string, Promise<Measured>>({ max: 1000, ttl: FRESH_MS });

  constructor(source: Sources, settings: Settings) {
    this.#source = source;
    this.#settings = settings;
  }

  async read(workload: Workload, withSeries: boolean): Promise<MessageInitShape<typeof RolloutSchema> | undefined> {
    const { service } = workload;
    const state = rolloutOf(service);
    if (!state) return undefined;
    const { phase, policy, old, since } = state;
    const { reading, series } = await this.#measure(state, withSeries);
    const sideOf = (side: "old" | "new", version: number, revision: string | undefined) => ({
      revision: BigInt(version),
      trafficPercent: revision ? shareOf(service, revision) : 0,
      readyReplicas: revision ? podsOf(workload, revision).filter(isServing).length : 0,
      figures: figuresMessage(reading?.figures?.[side]),
      series: Array.from(series?.[side] ?? [], ([time, figures]) => ({
        time: timestampFromMs(time),
        figures: figuresMessage(figures),
      })),
    });
    const stepEnd = phase === "canary" && since && policy.canary ? since + policy.canary.stepMs : undefined;
    return {
      phase: phase === "preview" && !since ? Rollout_Phase.STARTING : PHASES[phase],
      policy: policyMessage(policy),
      oldVersion: old && sideOf("old", old.version, old.revision),
      newVersion: sideOf("new", versionOf(service), currentRevision(service)),
      step: state.step,
      startedAt: timestampFromMs(state.startedAt),
      stepEndsAt: stepEnd ? timestampFromMs(stepEnd) : undefined,
      previewUrl: previewOf(service, this.#settings)?.url,
      notes: this.#notesOn(state, reading),
      cause: state.cause,
    };
  }

  #measure(state: RolloutState, withSeries: boolean): Promise<Measured> | Measured {
    const source = this.#source;
    if (source.length === 0 || !state.revision || !state.old?.revision) return {};
    const stepMs = state.policy.canary?.stepMs ?? 0;
    const trial = { oldRevision: state.old.revision, newRevision: state.revision, since: state.since ?? 0, stepMs };
    const key = [state.revision, state.since, state.abortedAt, withSeries].join();
    const measure = async () => {
      const question = questionOf(trial, state.abortedAt ?? Date.now());
      const [reading, series] = await Promise.all([
        state.since ? compare(source, question) : undefined,
        // The reading tells of a source that fails.
        withSeries ? readSeries(source, question, state.startedAt, stepMs).catch(() => undefined) : undefined,
      ]);
      return { reading, series };
    };
    const measured = this.#recent.get(key) ?? measure();
    this.#recent.set(key, measured, { noUpdateTTL: true });
    return measured;
  }

  #notesOn({ phase, policy: { canary }, note }: RolloutState, reading: Reading | undefined): string[] {
    if (this.#source.length === 0) return canary ? [NOTES.noSource] : [];
    const figures = reading?.figures;
    const lacksBaseline =
      phase === "canary" && canary && hasEnough(figures?.new, canary) && !hasEnough(figures?.old, canary);
    return [
      note && NOTES[note.kind],
      reading?.problem && `There are no figures: ${reading.problem}.`,
      lacksBaseline &&
        "The old version has had too few requests, so errors are held against none and latency is not judged.",
    ].filter((text) => typeof text === "string");
  }
}

function figuresMessage(figures: Figures | undefined) {
  return figures && { requests: figures.requests, errorPercent: errorPercent(figures), latencyMs: figures.latencyMs };
}
