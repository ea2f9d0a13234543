import { isDeepStrictEqual } from "node:util";
import type { RevisionTemplate } from "@flyte-apps/kube";
import { type Event, hasFailed, next, withPlainCandidate } from "../rollout/next.ts";
import { observe, type Seen } from "../rollout/observe.ts";
import { liveFate } from "../status/fates.ts";
import type { Workload } from "../status/workload.ts";
import { audienceOf } from "../stored/audience.ts";
import { pinnedDigests } from "../stored/digests.ts";
import { runsNewest, servesOwnTemplate } from "../stored/rollout-layout.ts";
import { hasTrial } from "../stored/rollout-policy.ts";
import { isSameState, narrowedTo, type RolloutState, servingOf, stateOf } from "../stored/rollout-state.ts";
import type { Content } from "../stored/stored-app.ts";
import { secretsUsedBy } from "../stored/stored-secret.ts";
import { buildTemplate } from "../translate/template.ts";
import type { Change } from "./change.ts";
import type { WriteContext } from "./decision.ts";
import type { Intent } from "./intent.ts";
import { editsServingCode, rolloutWarnings, strategyFor, warningsWithNoPods } from "./strategy.ts";

/** What a write means for an app's pods. */
export interface PodsDecision {
  state: RolloutState;
  /** Whether the write moves the rollout, or starts pods. */
  isMove: boolean;
  /** Set if the newest version is to get new pods, now or in its turn. */
  template?: RevisionTemplate;
  /** Those that the newest version must run. */
  digests: string[] | undefined;
  warnings: string[];
}

/** Turns a write into the rollout's events, and gives the state that they lead to. */
export function decidePods(change: Change, endsStopped: boolean, context: WriteContext): PodsDecision {
  const { current, workload, intent, stored, content, version } = change;
  const before = stateOf(current);
  const seen = observe(workload, before, context.now, stored && audienceOf(stored.spec));
  const build = ({ spec }: Content) =>
    buildTemplate(intent.id, spec, context.settings, context.storedSecrets, current.metadata.namespace);
  // A spec that waits for the next start is checked now, while its sender can hear of a mistake.
  const built = version && build(content);
  // The live template may stem from other defaults, so two specs are compared by what each gives today.
  const hasPodsOf = (other: Content | undefined) => !built || gives(() => other && build(other), built);

  const request = requestOf(change, before, seen, endsStopped, hasPodsOf, context);
  const starts = seen.isStopped && !endsStopped;
  let state = endsStopped && !seen.isStopped ? next(before, { type: "stop" }, seen).state : before;
  if (request.event) state = next(state, request.event, { ...seen, isStopped: seen.isStopped || endsStopped }).state;
  if (starts) state = next(state, { type: "start" }, seen).state;

  const isDeployed = request.event?.type === "deploy";
  const isMove = isDeployed || !isSameState(state, before);
  // A candidate that has failed must not keep the serving version from starting, as by naming a secret that is gone.
  const needsTemplate = !endsStopped && (isDeployed || (starts && !hasFailed(before, seen)));
  const warnings = isMove ? rolloutWarnings(change, state, context) : starts ? [] : warningsWithNoPods(intent);
  return {
    state: narrowedTo(state, audienceOf(content.spec)),
    isMove,
    template: needsTemplate ? (built ?? build(content)) : undefined,
    digests: request.digests,
    warnings: [...(request.warnings ?? []), ...warnings],
  };
}

interface Request {
  event?: Event;
  digests: string[] | undefined;
  warnings?: string[];
}

/** The first of these cases that fits says what the caller wants of the pods. */
function requestOf(
  change: Change,
  stored: RolloutState,
  seen: Seen,
  endsStopped: boolean,
  hasPodsOf: (other: Content | undefined) => boolean,
  context: WriteContext,
): Request {
  const { current, intent, version } = change;
  const { rollback, restart, rollout: named } = intent;
  const state = withPlainCandidate(stored, seen);
  const serving = servingOf(state);
  const isFailed = hasFailed(stored, seen);
  const hasSamePods = hasPodsOf(change.stored);
  const pinned = hasSamePods ? pinnedDigests(current) : undefined;
  const isRetry = isFailed && hasSamePods && !rollback && Boolean(version ?? (intent.isOffer && !endsStopped));

  // A start or restart runs the serving version. If the candidate is only a failed restart of that, it is forgotten.
  const runsServing = !endsStopped && (restart || seen.isStopped) && hasSamePods && !isRetry && !rollback;
  if (runsServing && isFailed && serving?.version === seen.newest) {
    const policy = { replace: seen.isStopped ? undefined : state.owed?.replace };
    return { event: { type: "deploy", policy, owed: state.owed }, digests: serving.digests };
  }
  if (restart && serving) return { event: { type: "restart" }, digests: pinned };

  const needsPods =
    !hasSamePods ||
    isRetry ||
    restart ||
    (rollback && (serving || changesDigests(change.workload, intent))) ||
    (!endsStopped && !seen.isStopped && runsNewest(stored, current) && hasOtherSecrets(change, context));
  if (!needsPods) return { event: named && { type: "redirect", policy: named }, digests: pinned };

  const { warnings, ...strategy } = strategyFor(change, stored, seen);
  // An image's tag may have come to mean the code that failed.
  const keepsCode = (state.owed ?? serving) && editsServingCode(change, stored, seen);
  const digests = rollback?.digests ?? (keepsCode ? seen.serving?.digests : restart ? undefined : pinned);
  // Pods that an abort has brought back hold their device already.
  const isServingAgain = rollback ? rollback.version === serving?.version : keepsCode && hasPodsOf(intent.edited?.base);
  if (isServingAgain && !endsStopped && !hasTrial(strategy.policy) && servesOwnTemplate(stored, current))
    return { event: { type: "keep", owed: hasTrial(strategy.owed) ? strategy.owed : undefined }, digests };
  return { event: { type: "deploy", ...strategy, isRetry }, digests, warnings };
}

/** Whether a rollback asks for other digests than the app runs, or would run if it were started. */
export function changesDigests(workload: Workload, { rollback }: Intent): boolean {
  if (!rollback?.digests) return false;
  return !isDeepStrictEqual(rollback.digests, liveFate(workload)?.digests ?? pinnedDigests(workload.service));
}

/** A name can have come to mean the secret of another scope. */
function hasOtherSecrets({ current }: Change, { storedSecrets }: WriteContext): boolean {
  const meant = new Set(storedSecrets.values().map(({ objectName }) => objectName));
  return !isDeepStrictEqual(new Set(secretsUsedBy(current.spec?.template)), meant);
}

function gives(build: () => RevisionTemplate | undefined, template: RevisionTemplate): boolean {
  try {
    return isDeepStrictEqual(build(), template);
  } catch {
    // Today's checks may refuse a stored spec.
    return false;
  }
}
