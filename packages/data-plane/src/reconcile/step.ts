import type { KService, Revision } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import type { Question, Reading } from "../figures/compare.ts";
import { type Move, patchFor } from "../model/rollout/moves.ts";
import type { Workload } from "../model/status/workload.ts";
import type { KeyPatch, MetadataPatch } from "../model/stored/key-patch.ts";

/** Each carries the version or uid that it was decided on, so one from an outdated view is refused. */
export type Write = { patchService: string; patch: object } | { deleteRevision: Revision } | { run: Run };

/** Gives a KService the pods of one of its versions. */
export interface Run {
  service: KService;
  version: number;
  digests: string[] | undefined;
  annotations: KeyPatch;
  /** The patch to send instead if that version is lost, or is refused today. */
  orElse(reason: string): object;
}

export interface Outcome {
  write?: Write;
  /** When to look again though nothing has changed, in milliseconds since 1970. */
  lookAgainAt?: number;
  /** Figures to fetch, and then to look again. */
  ask?: Question;
}

export interface StepContext {
  settings: Settings;
  now: number;
  /** Whether anything counts the apps' requests. */
  hasFigures?: boolean;
  /** The last answer to one of this app's questions. */
  reading?: Reading;
}

/** A pure function of what the cluster shows. Undefined means that it has nothing to do or to wait for. */
export type Step = (workload: Workload, context: StepContext) => Outcome | undefined;

export function patchOf(service: KService, keys: MetadataPatch, spec?: object): Outcome {
  const metadata = { resourceVersion: service.metadata.resourceVersion, ...keys };
  return { write: { patchService: service.metadata.name, patch: { metadata, spec } } };
}

export function moveOf(service: KService, move: Move): Outcome {
  return { write: { patchService: service.metadata.name, patch: patchFor(service, move) } };
}
