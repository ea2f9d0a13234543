import { Code, ConnectError } from "@connectrpc/connect";
import { LACKS } from "../rollout/judge-figures.ts";
import type { Deploy } from "../rollout/next.ts";
import type { Seen } from "../rollout/observe.ts";
import { audienceOf, narrowerAudience } from "../stored/audience.ts";
import { hasTrial, isPlain, keptPolicy, type Policy } from "../stored/rollout-policy.ts";
import { hasCandidate, type RolloutState } from "../stored/rollout-state.ts";
import type { Content } from "../stored/stored-app.ts";
import { MAX_TAGGED_NAME } from "../stored/tags.ts";
import type { Change } from "./change.ts";
import type { WriteContext } from "./decision.ts";
import { diffContent } from "./diff.ts";
import type { Intent } from "./intent.ts";

/** A change here runs other code, whatever it is changed to. */
const CODE = /^spec\.(container\.(image|command|args)|pod)\b/;
/** A change here can be what made a candidate fail. */
const SETTINGS = /^spec\.(container|securityContext\.(secrets|runAs))\b/;

export interface Strategy extends Deploy {
  warnings: string[];
}

/** The strategy that a write's new pods follow, and the one that the app owes afterwards. */
export function strategyFor(change: Change, state: RolloutState, seen: Seen): Strategy {
  const { intent, current } = change;
  const { rollout: named, rollback } = intent;
  const kept = seen.isStopped || named ? undefined : keptPolicy(current);
  // New pods may need the room of the old ones, though a stopped app has none.
  const roomOnly: Policy = { replace: seen.isStopped ? undefined : (state.owed?.replace ?? kept?.replace) };
  const debt = !named && !rollback && hasTrial(state.owed) ? state.owed : undefined;
  const inherited = debt && !editsServingCode(change, state, seen) ? debt : undefined;
  const policy = named ?? (rollback ? roomOnly : (inherited ?? kept ?? roomOnly));

  if (hasTrial(policy) && !seen.serving) {
    if (inherited && !intent.restart)
      throw refusal(
        "an earlier version has not passed its trial, and none serves beside which to try this one; deploy it at once, with no trial",
      );
    return { policy: {}, owed: debt, warnings: warningsWithNoServing(intent, policy) };
  }
  const warnings = inherited
    ? ["It follows the strategy that an earlier version did not pass, unless it is deployed at once."]
    : [];
  return { policy, owed: debt ?? (isPlain(policy) ? undefined : policy), warnings };
}

/** Whether a write only edits the settings of code that has passed, and takes nothing over from a candidate. */
export function editsServingCode({ intent, stored, content }: Change, state: RolloutState, seen: Seen): boolean {
  const { version, base = stored } = intent.edited ?? {};
  const isNewest = version === seen.newest;
  const hasPassed = isNewest ? !hasCandidate(state) || isPlain(state.policy) : version === seen.serving?.version;
  if (!version || !base || !stored || !hasPassed || (!isNewest && base === stored)) return false;
  const [edited, tried] = [changedPaths(base, content), changedPaths(base, stored)];
  return (
    edited?.every((path) => !CODE.test(path) && !(SETTINGS.test(path) && tried?.includes(path) !== false)) ?? false
  );
}

/** Undefined if there are too many to list. */
function changedPaths(before: Content, after: Content): string[] | undefined {
  const { changes, omittedChanges } = diffContent(before, after, Number.POSITIVE_INFINITY);
  return omittedChanges > 0 ? undefined : changes.map(({ path }) => path);
}

/** For new pods with no old ones beside them. A caller who asks for a hold counts on their getting no traffic. */
export function warningsWithNoServing({ rollout }: Intent, policy: Policy | undefined): string[] {
  if (rollout?.hold)
    throw refusal("no version serves, so the new one cannot be held beside it; deploy it with no hold");
  return hasTrial(policy) ? ["No version serves, so the new one gets all the traffic once it is ready."] : [];
}

export function warningsWithNoPods({ rollout }: Intent): string[] {
  return rollout && !isPlain(rollout) ? ["This change starts no pods, so it has no rollout and applies at once."] : [];
}

/** What the caller should know of a rollout that a write begins. */
export function rolloutWarnings({ current, content }: Change, state: RolloutState, context: WriteContext): string[] {
  if (!hasCandidate(state) || isPlain(state.policy)) return [];
  const { policy, serving } = state;
  const audience = audienceOf(content.spec);
  const { gate, prometheus } = context.settings;
  const passesGate = audience !== "cluster" && current.metadata.name.length <= MAX_TAGGED_NAME;
  const uncounted = `The gate counts a canary's requests only for an app with a URL and a name of at most ${MAX_TAGGED_NAME} characters. With no Prometheus set, this one waits until it is promoted or aborted.`;
  return [
    policy.canary && !context.hasFigures && LACKS.noSource,
    policy.canary && gate.enabled && !prometheus.url && !passesGate && uncounted,
    serving.version === 0 && "No earlier version is known to serve, so none comes back if the new one fails.",
    narrowerAudience(audience, serving.audience) !== serving.audience &&
      "The new version admits fewer callers. That holds for the old one too, at once and after an abort.",
  ].filter((warning) => typeof warning === "string");
}

function refusal(message: string): ConnectError {
  return new ConnectError(message, Code.FailedPrecondition);
}
