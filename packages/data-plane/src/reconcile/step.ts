import type { KService, Revision } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import type { Workload } from "../model/status/workload.ts";
import type { MetadataPatch } from "../model/stored/key-patch.ts";

/** Each carries the version or uid that it was decided on, so one from an outdated view is refused. */
export type Write = { patchService: string; patch: object } | { deleteRevision: Revision };

export interface Outcome {
  write?: Write;
  /** When to look again though nothing has changed, in milliseconds since 1970. */
  lookAgainAt?: number;
}

/** A pure function of what the cluster shows. Undefined means that it has nothing to do or to wait for. */
export type Step = (workload: Workload, context: { settings: Settings; now: number }) => Outcome | undefined;

export function patchOf(service: KService, keys: MetadataPatch, spec?: object): Outcome {
  const metadata = { resourceVersion: service.metadata.resourceVersion, ...keys };
  return { write: { patchService: service.metadata.name, patch: { metadata, spec } } };
}
