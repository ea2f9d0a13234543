import { Code, ConnectError } from "@connectrpc/connect";
import type { Workload } from "../status/workload.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { hasTrial, isPlain, type Policy } from "../stored/rollout-policy.ts";
import { rolloutKeys, stateOf } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";
import { type Event, next } from "./next.ts";
import { observe } from "./observe.ts";
import { requireRoomFor, statePatch } from "./state-patch.ts";

// What callers can do to a rollout without a deploy. Each gives a merge patch, or none if there is nothing to change.

/** `version` is the one that the caller means, or 0 for whichever is the newest. */
export function steerPatch(workload: Workload, version: bigint, event: Event, now: number): object | undefined {
  const { service } = workload;
  if (version !== 0n && Number(version) !== versionOf(service))
    throw new ConnectError(`the app is at version ${versionOf(service)}, not ${version}`, Code.Aborted);
  const state = stateOf(service);
  return statePatch(workload, next(state, event, observe(workload, state, now)).state);
}

export function policyPatch({ service }: Workload, policy: Policy): object | undefined {
  const { resourceVersion, annotations } = service.metadata;
  const text = isPlain(policy) ? undefined : JSON.stringify(policy);
  if (text === annotations?.[FLYTE_APPS_KEYS.rolloutPolicy]) return undefined;
  if (text) requireRoomFor(policy, service);
  // Later deploys follow the new trial, in place of one that an earlier version still owes.
  const state = stateOf(service);
  const owed = state.owed && hasTrial(policy) && rolloutKeys({ ...state, owed: policy });
  return { metadata: { resourceVersion, annotations: { ...owed, [FLYTE_APPS_KEYS.rolloutPolicy]: text ?? null } } };
}
