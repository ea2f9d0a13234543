import type { KService, Revision } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import type { Workload } from "../model/status/workload.ts";

/** Each carries the version or uid that it was decided on, so one from an outdated view is refused. */
export type Write = { patchService: KService; patch: object } | { deleteRevision: Revision };

export interface Outcome {
  write?: Write;
  /** When to look again though nothing has changed, in milliseconds since 1970. */
  lookAgainAt?: number;
}

/** A pure function of what the cluster shows. Undefined means that it has nothing to do or to wait for. */
export type Step = (workload: Workload, context: { settings: Settings; now: number }) => Outcome | undefined;
