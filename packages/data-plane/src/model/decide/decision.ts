import type { KService } from "@flyte-apps/kube";
import type { Settings } from "../../config.ts";
import type { Workload } from "../status/workload.ts";
import type { Rollout, Serving } from "../stored/rollout-state.ts";
import type { StoredSecrets } from "../stored/stored-secret.ts";

/** What a decision needs to know beside the KService and the caller's intent. */
export interface WriteContext {
  settings: Settings;
  /** In milliseconds since 1970. */
  now: number;
  /** Whether to count on Knative's allow-zero-initial-scale. */
  zeroInitialScale: boolean;
  /** Those of `specToBuild`. */
  storedSecrets: StoredSecrets;
  /** The newest version in a history that has outlived the app's KService, or 0. */
  orphanedRevision: bigint;
  /** For a new KService, in place of the app's usual name. */
  newName?: string;
  /** The KService's Revisions, pods and warnings, as far as the index knows them. */
  children?: Omit<Workload, "service">;
  /** Whether a canary can be judged by its requests. */
  hasFigures?: boolean;
}

/** At most one write. It is a merge patch if `patch` is set, else it stores `result`. */
export interface Decision {
  action: "none" | "create" | "update" | "start" | "stop";
  result: KService;
  patch?: object;
  isNewVersion: boolean;
  rollsPods: boolean;
  /** Hosts that the write takes, and that no other app may have. */
  newHosts: string[];
  /** The rollout that the write begins. */
  rollout?: Rollout;
  /** The version that the write counts on starting again. It is refused if that cannot be done. */
  restores?: Serving;
  /** The KService once it runs the new pods, if that comes later. The cluster must accept it before anything changes. */
  eventual?: KService;
  warnings?: string[];
}

export function noWrite(current: KService): Decision {
  return { action: "none", result: current, isNewVersion: false, rollsPods: false, newHosts: [] };
}
