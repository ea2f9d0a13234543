import type { KService } from "@flyte-apps/kube";
import { nameOfOld } from "../status/revision-versions.ts";
import type { RolloutState } from "../stored/rollout-state.ts";
import { versionOf } from "../stored/stored-app.ts";

/** What a rollout will do, as a sentence for each step. */
export function describeSteps(service: KService, { policy, old }: RolloutState, hasFigures: boolean): string[] {
  const { hold, canary, replace } = policy;
  const [version, earlier] = [`version ${versionOf(service)}`, nameOfOld(service, old?.version ?? 0)];
  if (replace) {
    return [
      "End the old pods. The app answers no requests until the new ones are ready.",
      `Start ${version}, and give it all the traffic.`,
      ...(old ? [`If it fails, start ${earlier} again.`] : []),
    ];
  }
  const faults = ["its pods fail"];
  if (canary && hasFigures) {
    faults.push(`its share of 5xx answers is over ${canary.maxErrorPercent} points above the old version's`);
    faults.push(`its latency is over ${canary.maxLatencyRatio} times the old version's`);
  }
  const until =
    canary && `${formatDuration(canary.stepMs)}${hasFigures ? ` and at least ${canary.minRequests} requests` : ""}`;
  return [
    `Start ${version} with no traffic, beside ${earlier}.`,
    ...(hold ? ["Hold it at a URL of its own, until it is promoted or aborted."] : []),
    ...(canary?.steps.map((share) => `Give it ${share}% of the traffic for ${until}.`) ?? []),
    "Give it all the traffic.",
    `Until then, take it back if ${faults.join(", or ")}.`,
  ];
}

function formatDuration(ms: number): string {
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}
