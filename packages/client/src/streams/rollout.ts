import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type App, Status_DeploymentStatus as Phase, phaseOf, verdictOf } from "@flyte-apps/shared/api";
import type { Api } from "../api.ts";
import { idOf, keyOf, versionOf } from "../app-facts.ts";
import { type LogLine, readBacklog } from "./logs.ts";
import { type WatchEvent, watchApps } from "./watch.ts";

export interface Rollout {
  ending: "ready" | "failed" | "stopped" | "replaced" | "deleted" | "timeout";
  /** As last seen. */
  app: App;
}

const ENDINGS: Partial<Record<Phase, Rollout["ending"]>> = {
  [Phase.ACTIVE]: "ready",
  [Phase.FAILED]: "failed",
  [Phase.STOPPED]: "stopped",
};

const updatedAt = ({ status }: App) => (status?.lastUpdatedAt ? timestampMs(status.lastUpdatedAt) : 0);

/** Follows a stored change until the app serves or cannot. `onProgress` hears of what happens before that. */
export async function awaitRollout(
  api: Api,
  stored: App,
  deadline: AbortSignal,
  onProgress: (event: WatchEvent) => void,
): Promise<Rollout> {
  function rolloutOf(app: App | undefined): Rollout | undefined {
    if (!app) return { ending: "deleted", app: stored };
    const ending = versionOf(app) === versionOf(stored) ? ENDINGS[phaseOf(app)] : "replaced";
    return ending && { ending, app };
  }

  const atOnce = rolloutOf(stored);
  if (atOnce) return atOnce;
  onProgress({ type: "changed", app: stored });
  const known = new Map([[keyOf(stored), stored]]);
  for await (const event of watchApps(api, { target: { case: "appId", value: idOf(stored) } }, known, deadline)) {
    if ("app" in event) {
      // Behind a load balancer, the Watch may reach a replica of the server that has not yet heard of the change.
      const app = event.type === "deleted" ? await api.find(idOf(stored)) : event.app;
      if (app && updatedAt(app) < updatedAt(stored)) continue;
      const rollout = rolloutOf(app);
      if (rollout) return rollout;
    }
    onProgress(event);
  }
  // Several apps can share a deadline, so it may have passed before this one was watched at all.
  const app = await api.find(idOf(stored));
  return rolloutOf(app) ?? { ending: "timeout", app: app ?? stored };
}

/** The logs of one replica of the app's newest Revision, a failed one if there is any. An older may still print too. */
export async function newestReplicaLogs(api: Api, app: App): Promise<LogLine[]> {
  const appId = idOf(app);
  const { replicas } = await api.admin.listReplicas({ appId });
  const own = replicas.filter(({ metadata }) => metadata?.id?.name.startsWith(`${verdictOf(app)?.deploymentId}-`));
  const replica = (own.find(({ status }) => status?.deploymentStatus === "Failed") ?? own[0])?.metadata?.id?.name;
  return replica ? readBacklog(api, { appId, replica }) : [];
}
