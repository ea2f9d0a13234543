import { timestampMs } from "@bufbuild/protobuf/wkt";
import { pause } from "@flyte-apps/shared";
import {
  type App,
  Status_DeploymentStatus as Phase,
  phaseOf,
  type Rollout,
  Rollout_Phase,
  verdictOf,
} from "@flyte-apps/shared/api";
import type { Api } from "../api.ts";
import { idOf, keyOf, versionOf } from "../app-facts.ts";
import { type LogLine, readBacklog } from "./logs.ts";
import { type WatchEvent, watchApps } from "./watch.ts";

const POLL_MS = 1000;
const IDLE_POLL_MS = 10_000;

export interface RolloutProgress {
  /** As last seen. */
  app: App;
  /** Of a preview, a canary or a replace. */
  rollout?: Rollout;
}

export interface RolloutEnd extends RolloutProgress {
  /** "restored" means that an earlier version serves, as the newest has failed. */
  ending: "ready" | "held" | "restored" | "failed" | "stopped" | "replaced" | "deleted" | "timeout";
}

interface Waiting {
  deadline: AbortSignal;
  /** Whether a preview, which waits for a person, ends the wait. */
  endsWhenHeld?: boolean;
  /** Whether to tell "restored" from "failed". */
  acceptsServing?: boolean;
  onProgress?: (progress: RolloutProgress) => void;
  /** Hears every event of the Watch, for news of the connection. */
  onEvent?: (event: WatchEvent) => void;
}

const ENDINGS: Partial<Record<Phase, RolloutEnd["ending"]>> = {
  [Phase.ACTIVE]: "ready",
  [Phase.FAILED]: "failed",
  [Phase.STOPPED]: "stopped",
};

const updatedAt = ({ status }: App) => (status?.lastUpdatedAt ? timestampMs(status.lastUpdatedAt) : 0);

/** Follows a stored change until the app serves or cannot. */
export async function awaitRollout(api: Api, stored: App, waiting: Waiting): Promise<RolloutEnd> {
  const appId = idOf(stored);
  const ended = new AbortController();
  const signal = AbortSignal.any([waiting.deadline, ended.signal]);
  const latest: RolloutProgress = { app: stored };
  let appChanged = new AbortController();

  function endOf(app: App | undefined): RolloutEnd | undefined {
    if (!app) return { ending: "deleted", app: stored };
    const ending = versionOf(app) === versionOf(stored) ? ENDINGS[phaseOf(app)] : "replaced";
    return ending && { ending, app };
  }

  async function followStatus(): Promise<RolloutEnd | undefined> {
    const known = new Map([[keyOf(stored), stored]]);
    for await (const event of watchApps(api, { target: { case: "appId", value: appId } }, known, signal)) {
      waiting.onEvent?.(event);
      if (!("app" in event)) continue;
      // Behind a load balancer, the Watch may reach a replica of the server that has not yet heard of the change.
      const app = event.type === "deleted" ? await api.find(appId) : event.app;
      if (app && updatedAt(app) < updatedAt(stored)) continue;
      const end = endOf(app);
      if (end || !app) return end;
      latest.app = app;
      appChanged.abort();
    }
  }

  /** Figures change with no event, so they are polled. An app that has no steps is seldom asked until it changes. */
  async function followSteps(): Promise<RolloutEnd | undefined> {
    let reported: App | undefined;
    while (!signal.aborted) {
      appChanged = new AbortController();
      // The Watch tells of a server that cannot be reached.
      const answer = await api.admin.getRollout({ appId }, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      if (answer)
        latest.rollout = answer.rollout?.newVersion?.revision === versionOf(stored) ? answer.rollout : undefined;
      if (waiting.endsWhenHeld && latest.rollout?.phase === Rollout_Phase.PREVIEW) return { ending: "held", ...latest };
      if (answer || reported !== latest.app) waiting.onProgress?.(latest);
      reported = latest.app;
      await pause(answer && !answer.rollout ? IDLE_POLL_MS : POLL_MS, AbortSignal.any([signal, appChanged.signal]));
    }
  }

  const end = endOf(stored) ?? (await Promise.race([followStatus(), followSteps()]).finally(() => ended.abort()));
  if (end) return end.ending === "failed" && waiting.acceptsServing ? asRestored(api, end) : end;
  // Several apps can share a deadline, so it may have passed before this one was watched at all.
  const app = await api.find(appId);
  return endOf(app) ?? { ending: "timeout", ...latest, app: app ?? stored };
}

async function asRestored(api: Api, failed: RolloutEnd): Promise<RolloutEnd> {
  const { rollout } = await api.admin.getRollout({ appId: idOf(failed.app) });
  // An aborted restart has the same version on both sides, and is a failure of what was asked for.
  const isOtherVersion = rollout?.oldVersion && rollout.oldVersion.revision !== rollout.newVersion?.revision;
  return rollout?.phase === Rollout_Phase.ABORTED && isOtherVersion
    ? { ...failed, ending: "restored", rollout }
    : failed;
}

/** The logs of one replica of the app's newest Revision, a failed one if there is any. An older may still print too. */
export async function newestReplicaLogs(api: Api, app: App): Promise<LogLine[]> {
  const appId = idOf(app);
  const { replicas } = await api.admin.listReplicas({ appId });
  const own = replicas.filter(({ metadata }) => metadata?.id?.name.startsWith(`${verdictOf(app)?.deploymentId}-`));
  const replica = (own.find(({ status }) => status?.deploymentStatus === "Failed") ?? own[0])?.metadata?.id?.name;
  return replica ? readBacklog(api, { appId, replica }) : [];
}
