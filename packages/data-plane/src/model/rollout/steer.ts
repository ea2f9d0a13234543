import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import type { Workload } from "../status/workload.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { isPlain, type Policy } from "../stored/rollout-policy.ts";
import { isAborted, type RolloutState, rolloutOf } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";
import { requireRoomFor } from "./begin.ts";
import { abort, advance, finish, patchFor } from "./moves.ts";

// What callers can do to a rollout. Each gives a merge patch, or none if there is nothing to change.

const refusal = (message: string) => new ConnectError(message, Code.FailedPrecondition);

function rolloutAt(service: KService, version: bigint): RolloutState {
  if (version !== 0n && Number(version) !== versionOf(service))
    throw new ConnectError(`the app is at version ${versionOf(service)}, not ${version}`, Code.Aborted);
  const state = rolloutOf(service);
  if (!state) throw refusal("the app has no rollout under way");
  return state;
}

export function promotePatch({ service }: Workload, version: bigint, skipsCanary: boolean): object | undefined {
  const state = rolloutAt(service, version);
  const name = `version ${versionOf(service)}`;
  if (isAborted(state)) throw refusal(`${name} was taken back; deploy or restart the app to try it again`);
  if (state.phase === "finishing") return undefined;
  if (state.phase !== "preview" && state.phase !== "canary") throw refusal(`${name} is not ready yet`);
  return patchFor(service, state.phase === "preview" && !skipsCanary ? advance(state) : finish(state));
}

export function abortPatch(
  workload: Workload,
  version: bigint,
  actor: string,
  reason: string,
  now: number,
): object | undefined {
  const { service } = workload;
  const state = rolloutAt(service, version);
  if (isAborted(state)) return undefined;
  if (state.phase === "finishing") throw refusal(`version ${versionOf(service)} has been promoted; roll back instead`);
  if (!state.old) throw refusal("no earlier version served, so there is none to go back to; stop the app instead");
  const message = `It was aborted${actor && ` by ${actor}`}${reason && `: ${reason.replace(/\.$/, "")}`}.`;
  return patchFor(service, abort(workload, state, { message }, now));
}

export function policyPatch({ service }: Workload, policy: Policy): object | undefined {
  const { resourceVersion, annotations } = service.metadata;
  const text = isPlain(policy) ? undefined : JSON.stringify(policy);
  if (text === annotations?.[FLYTE_APPS_KEYS.rolloutPolicy]) return undefined;
  if (text) requireRoomFor(policy, service);
  return { metadata: { resourceVersion, annotations: { [FLYTE_APPS_KEYS.rolloutPolicy]: text ?? null } } };
}
