import { isDeepStrictEqual } from "node:util";
import type { KService } from "@flyte-apps/kube";
import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { beginRollout, requireRoomFor } from "../rollout/begin.ts";
import { currentRevision } from "../status/revision-versions.ts";
import { audienceOf } from "../stored/audience.ts";
import { digestKeys, withDigests } from "../stored/digests.ts";
import { exposureFor, isHeadingFor, keysToward } from "../stored/exposure.ts";
import { combined, type KeyPatch, patched, withKeys } from "../stored/key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../stored/names.ts";
import { isPlain } from "../stored/rollout-policy.ts";
import {
  isAborted,
  type RolloutState,
  rolloutKeys,
  rolloutOf,
  runsCurrentVersion,
  specShaOf,
  trafficOf,
} from "../stored/rollout-state.ts";
import { clearingTemplate } from "../stored/stop-template.ts";
import { identityLabels, isStopped, specAnnotations } from "../stored/stored-app.ts";
import { secretsUsedBy } from "../stored/stored-secret.ts";
import { buildTemplate } from "../translate/template.ts";
import { type Change, changesDigests, digestsAfter, hostsFor, storedSpecGives, withFates } from "./change.ts";
import { type Decision, noWrite, type WriteContext } from "./decision.ts";
import { policyFor, rolloutWarnings, withNothingToRollOut } from "./policy-choice.ts";

/** The write to an app that runs afterwards. */
export function decideRun(change: Change, context: WriteContext): Decision {
  const { current, intent, spec, version, time } = change;
  const { settings, storedSecrets } = context;
  const starts = isStopped(current.metadata);
  const hosts = hostsFor(spec, current, context);
  const state = rolloutOf(current);
  const mustRoll = starts || needsNewPods(change, state, context);
  const exposure = exposureFor(audienceOf(spec), settings);
  const hasItsHosts = Object.keys(hosts.keys.labels).length === 0 && isHeadingFor(exposure, current);
  if (!mustRoll && !version && hasItsHosts) return noWrite(current);

  const template = buildTemplate(intent.id, spec, settings, storedSecrets);
  // The live template may stem from other defaults, so it is kept and not rebuilt when pods need not change.
  const hasSamePods = !version || storedSpecGives(template, change, context);
  const rollsPods = mustRoll || !hasSamePods;
  const digests = digestsAfter(change, hasSamePods);
  const desiredState = intent.content?.spec.desiredState ?? Spec_DesiredState.ACTIVE;
  const stored: KeyPatch = version ?? (starts ? specAnnotations({ ...spec, desiredState }) : {});
  const specSha = stored[FLYTE_KEYS.specSha] ?? specShaOf(current);

  function written(podSpec: KService["spec"], ofRollout: KeyPatch): KService {
    const annotations = withFates(change, {
      ...stored,
      ...digestKeys(digests, specSha),
      ...ofRollout,
      ...((starts || intent.restart) && { [FLYTE_APPS_KEYS.startedAt]: time }),
      [FLYTE_APPS_KEYS.updatedAt]: time,
    });
    const labels = { ...identityLabels(intent.id), [FLYTE_KEYS.stopped]: null };
    const keys = combined(keysToward(exposure, current), hosts.keys, { labels, annotations });
    return withKeys({ ...current, spec: podSpec }, keys);
  }

  const action = starts ? "start" : "update";
  const decision = { action, isNewVersion: version !== undefined, rollsPods, newHosts: hosts.newHosts } as const;
  if (!rollsPods) {
    const result = written(
      current.spec,
      state ? { [FLYTE_APPS_KEYS.rollout]: JSON.stringify({ ...state, specSha }) } : {},
    );
    return withNothingToRollOut({ ...decision, result }, intent);
  }

  const policy = policyFor(change, state);
  const rollout = beginRollout(change.workload, policy, specSha, context.now);
  const annotations = patched(template.metadata?.annotations, {
    [FLYTE_APPS_KEYS.restartedAt]: intent.restart ? time : null,
    // With no policy, a rollback to the version that an abort has brought back keeps those pods, and their device.
    [FLYTE_APPS_KEYS.rolledOutAt]: rollout && !isPlain(policy) ? time : null,
  });
  const rolled = { template: withDigests({ ...template, metadata: { ...template.metadata, annotations } }, digests) };
  const traffic = rollout && trafficOf(rollout);
  const running = written(traffic ? { ...rolled, traffic } : rolled, rolloutKeys(rollout));
  if (rollout) requireRoomFor(policy, running);
  const begun = { ...decision, rollout, warnings: rolloutWarnings(change, policy, rollout, context) };
  if (rollout?.phase !== "clearing") return { ...begun, result: running };
  const clearing = { ...running.spec, template: clearingTemplate(rolled.template).template };
  return { ...begun, result: { ...running, spec: clearing }, eventual: { ...running, spec: rolled } };
}

/** Why pods must change though the spec may not. */
function needsNewPods(
  { current, workload, intent }: Change,
  state: RolloutState | undefined,
  context: WriteContext,
): boolean {
  if (intent.restart || changesDigests(workload, intent)) return true;
  // Flyte's SDK sends the spec back to start an app, which must not bring an aborted version out again.
  if (!runsCurrentVersion(state)) return isAborted(state) && Boolean(intent.rollout ?? intent.rollback);
  // A version that waits for the old pods' room is sent again with replace, to get it.
  const waits = current.status?.traffic?.some(({ revisionName }) => revisionName !== currentRevision(current));
  if (intent.rollout?.replace && !state?.policy.replace && waits) return true;
  // A name can have come to mean the secret of another scope.
  return !isDeepStrictEqual(
    new Set(secretsUsedBy(current.spec?.template)),
    new Set(context.storedSecrets.values().map(({ objectName }) => objectName)),
  );
}
