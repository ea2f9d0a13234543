import type { MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { Figures } from "@flyte-apps/kube";
import { Rollout_Phase, type RolloutSchema } from "@flyte-apps/shared/api";
import { LRUCache } from "lru-cache";
import type { Settings } from "../config.ts";
import { compare, questionOf, type Reading, type Sources } from "../figures/compare.ts";
import { readSeries, type Series } from "../figures/series.ts";
import { errorPercent, hasEnough, LACKS } from "../model/rollout/judge-figures.ts";
import { policyMessage } from "../model/rollout/policy-message.ts";
import { previewOf } from "../model/status/ingress.ts";
import { currentRevision } from "../model/status/revision-versions.ts";
import { publicPhaseOf } from "../model/status/rollout-verdict.ts";
import { isServing, podsOf, shareOf, type Workload } from "../model/status/workload.ts";
import {
  abortOf,
  hasCandidate,
  type Rollout,
  type RolloutState,
  stateOf,
  stepOf,
} from "../model/stored/rollout-state.ts";
import { versionOf } from "../model/stored/stored-app.ts";

/** However many follow a rollout, Prometheus is asked about it once in this time. */
const FRESH_MS = 1000;

interface Measured {
  reading?: Reading;
  series?: Series;
}

/** Answers GetRollout, from the index and the source of figures. */
export class RolloutReader {
  readonly #sources: Sources;
  readonly #settings: Settings;
  readonly #recent = new LRUCache<string, Promise<Measured>>({ max: 1000, ttl: FRESH_MS });

  constructor(sources: Sources, settings: Settings) {
    this.#sources = sources;
    this.#settings = settings;
  }

  async read(workload: Workload, withSeries: boolean): Promise<MessageInitShape<typeof RolloutSchema> | undefined> {
    const { service } = workload;
    const state = stateOf(service);
    const phase = publicPhaseOf(state);
    if (!phase || !hasCandidate(state)) return undefined;
    const { policy, serving } = state;
    const revision = currentRevision(service);
    const step = stepOf(state);
    const { reading, series } = await this.#measure(service.metadata.namespace, state, revision, withSeries);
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
    const isRunning = phase === Rollout_Phase.CANARY && step?.since && policy.canary;
    return {
      phase,
      policy: policyMessage(policy),
      oldVersion: serving.version || serving.revision ? sideOf("old", serving.version, serving.revision) : undefined,
      newVersion: sideOf("new", versionOf(service), revision),
      step: step?.step,
      startedAt: timestampFromMs(state.startedAt),
      stepEndsAt: isRunning ? timestampFromMs((step.since ?? 0) + (policy.canary?.stepMs ?? 0)) : undefined,
      previewUrl: previewOf(service, this.#settings)?.url,
      notes: this.#notesOn(state, Boolean(isRunning), reading),
      cause: abortOf(state)?.cause,
    };
  }

  #measure(
    namespace: string | undefined,
    state: RolloutState & Rollout,
    newRevision: string | undefined,
    withSeries: boolean,
  ): Promise<Measured> | Measured {
    const sources = this.#sources;
    const { revision: oldRevision } = state.serving;
    if (sources.length === 0 || !newRevision || !oldRevision) return {};
    const [since, end] = [stepOf(state)?.since, abortOf(state)?.at];
    const stepMs = state.policy.canary?.stepMs ?? 0;
    const key = [namespace, newRevision, since, end, withSeries].join();
    const measure = async () => {
      const question = questionOf(
        { namespace, oldRevision, newRevision, since: since ?? 0, stepMs },
        end ?? Date.now(),
      );
      const [reading, series] = await Promise.all([
        since ? compare(sources, question) : undefined,
        // If a source fails, the reading says so, and the chart is left out.
        withSeries ? readSeries(sources, question, state.startedAt, stepMs).catch(() => undefined) : undefined,
      ]);
      return { reading, series };
    };
    const measured = this.#recent.get(key) ?? measure();
    this.#recent.set(key, measured, { noUpdateTTL: true });
    return measured;
  }

  #notesOn(state: RolloutState & Rollout, isRunning: boolean, reading: Reading | undefined): string[] {
    const { canary } = state.policy;
    if (this.#sources.length === 0) return canary && !abortOf(state) ? [LACKS.noSource] : [];
    const figures = reading?.figures;
    const lacksBaseline = isRunning && canary && hasEnough(figures?.new, canary) && !hasEnough(figures?.old, canary);
    return [
      "lack" in state && state.lack?.text,
      reading?.problem && `There are no figures: ${reading.problem}.`,
      lacksBaseline &&
        "The old version has had too few requests, so errors are held against none and latency is not judged.",
    ].filter((text) => typeof text === "string");
  }
}

function figuresMessage(figures: Figures | undefined) {
  return figures && { requests: figures.requests, errorPercent: errorPercent(figures), latencyMs: figures.latencyMs };
}
