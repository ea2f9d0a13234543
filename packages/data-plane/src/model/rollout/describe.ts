import type { KService } from "@flyte-apps/kube";
import { formatDuration } from "@flyte-apps/shared";
import { nameOfOld } from "../status/revision-versions.ts";
import type { Rollout } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";
import { SETTLE_MS } from "./next.ts";

/** What a rollout will do, as a sentence for each step. */
export function describeSteps(service: KService, { policy, serving }: Rollout, hasFigures: boolean): string[] {
  const { hold, canary, replace } = policy;
  const [version, earlier] = [`version ${versionOf(service)}`, nameOfOld(service, serving.version)];
  if (replace) {
    return [
      "End the old pods. The app answers no requests until the new ones are ready.",
      `Start ${version}, and give it all the traffic.`,
      ...(serving.version > 0
        ? [`If it fails, or exits within ${formatDuration(SETTLE_MS)}, start ${earlier} again.`]
        : []),
    ];
  }
  const faults = ["its pods fail"];
  if (canary && hasFigures) {
    faults.push(`its share of failed requests is over ${canary.maxErrorPercent} points above the old version's`);
    faults.push(`its latency is over ${canary.maxLatencyRatio} times the old version's`);
  }
  const shares = (hasFigures ? canary?.steps : canary?.steps.slice(0, 1)) ?? [];
  const until =
    canary && hasFigures
      ? `for ${formatDuration(canary.stepMs)} and at least ${canary.minRequests} requests`
      : "until it is promoted or aborted";
  return [
    `Start ${version} with no traffic, beside ${earlier}.`,
    ...(hold ? ["Hold it at a URL of its own, until it is promoted or aborted."] : []),
    ...shares.map((share) => `Give it ${share}% of the traffic ${until}.`),
    "Give it all the traffic.",
    `Until then, take it back if ${faults.join(", or ")}.`,
  ];
}
