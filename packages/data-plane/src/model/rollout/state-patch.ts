import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { fateKeys, knownFates, liveFate } from "../status/fates.ts";
import type { Workload } from "../status/workload.ts";
import { hasRoomForRollout, ROLLOUT_BYTES } from "../stored/annotations.ts";
import { trafficOf } from "../stored/rollout-layout.ts";
import type { Policy } from "../stored/rollout-policy.ts";
import { abortOf, isSameState, type RolloutState, rolloutKeys, stateOf } from "../stored/rollout-state.ts";
import { MAX_TAGGED_NAME } from "../stored/tags.ts";

/**
 * The merge patch that stores a state with its traffic, or none if it is stored already. It carries the KService's
 * version, so of two replicas only one makes a move.
 */
export function statePatch(workload: Workload, state: RolloutState): object | undefined {
  const { service } = workload;
  const stored = stateOf(service);
  const traffic = trafficOf(state, service);
  // Traffic that someone has edited is put back, as it could give a held version its share.
  const hasTraffic = !traffic || isDeepStrictEqual(traffic, service.spec?.traffic);
  if (isSameState(state, stored) && hasTraffic) return undefined;
  // An aborted version's Revision is about to go, and its digests with it.
  const fates =
    abortOf(state) && !abortOf(stored) && fateKeys(workload, knownFates(workload, liveFate(workload, state)));
  return {
    metadata: { resourceVersion: service.metadata.resourceVersion, annotations: { ...fates, ...rolloutKeys(state) } },
    spec: { traffic: traffic ?? null },
  };
}

/** Refuses a policy that this KService has no room for, in its annotations or its name. */
export function requireRoomFor(policy: Policy, { metadata: { name, annotations } }: KService): void {
  const refusal = (message: string) => new ConnectError(message, Code.FailedPrecondition);
  if (!hasRoomForRollout(annotations))
    throw refusal(
      `the app is too large for a rollout, which needs ${ROLLOUT_BYTES / 1024} of Kubernetes' 256 KiB of annotations`,
    );
  if (policy.hold && name.length > MAX_TAGGED_NAME)
    throw refusal(
      `a preview's host needs a name of at most ${MAX_TAGGED_NAME} characters, and ${name} has ${name.length}`,
    );
}
