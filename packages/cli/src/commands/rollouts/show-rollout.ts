import {
  type Api,
  awaitRollout,
  describePhase,
  describeSplit,
  idOf,
  keyOf,
  newestReplicaLogs,
  type RolloutEnd,
  type RolloutProgress,
  timeLeftOf,
  versionOf,
} from "@flyte-apps/client";
import { messageOf } from "@flyte-apps/shared";
import { type App, Rollout_Phase as Phase, statusOf, verdictOf } from "@flyte-apps/shared/api";
import { plainText } from "../logs.ts";
import { connectionNews, fail, indent, note } from "../terminal.ts";
import type { Deadline } from "./deadline.ts";
import { Progress } from "./progress.ts";

/**
 * The write that is waited for. A promote goes on past the preview, and an abort wants the app to end as failed. To
 * "run" it, by a start or a restart, the serving version is enough.
 */
export type Intent = "deploy" | "run" | "promote" | "abort";

const LAST_LINES = 20;

/** Shows a stored change's progress until the app serves, is held or cannot serve, and says which. */
export async function showRollout(api: Api, stored: App, deadline: Deadline, intent: Intent): Promise<RolloutEnd> {
  const progress = new Progress();
  const end = await awaitRollout(api, stored, {
    deadline: deadline.signal,
    endsWhenHeld: intent === "deploy" || intent === "run",
    acceptsServing: intent === "run",
    onEvent: connectionNews((news) => progress.step(news)),
    onProgress({ app, rollout }) {
      if (rollout?.policy) deadline.allowFor(rollout.policy);
      progress.step(headline({ app, rollout }), details({ app, rollout }), rollout && timeLeftOf(rollout));
    },
  }).finally(() => progress.end());

  const { app, ending } = end;
  const key = keyOf(app);
  const message = verdictOf(app)?.message ?? "";
  if (ending === "ready") {
    note(`${key} is ready${app === stored ? "" : ` after ${progress.elapsed}`}. ${message}`, "green");
  } else if (ending === "held") {
    note(`${key} version ${versionOf(app)} is held with no traffic, at a URL of its own.`, "green");
    note(`To go on: flyte-apps promote ${key}\nTo end it: flyte-apps abort ${key}`);
  } else if (ending === "restored") {
    note(`${key} runs version ${end.rollout?.oldVersion?.revision}, as its newest has failed. ${message}`, "yellow");
  } else if (ending === "failed" && intent === "abort") {
    note(message);
  } else if (ending === "failed") {
    fail(`${key} version ${versionOf(app)}: ${statusOf(app)}\n${indent(message)}`);
    await showLastLines(api, app);
    await showWayBack(api, app);
  } else if (ending === "timeout") {
    const state = [headline(end), ...details(end)].join("\n");
    fail(
      `${key} was not ${intent === "abort" ? "back" : "ready"} within --timeout. The rollout goes on.\n${indent(state)}`,
    );
    await showLastLines(api, app);
  } else if (ending === "replaced") {
    fail(`${key} was changed meanwhile, to version ${versionOf(app)}`);
  } else {
    fail(`${key} was ${ending} meanwhile`);
  }
  return end;
}

/** While pods start or come back, the status says more than the phase, such as that the image is being pulled. */
function headline({ app, rollout }: RolloutProgress): string {
  return rollout && rollout.phase !== Phase.STARTING && rollout.phase !== Phase.ABORTING
    ? describePhase(rollout)
    : `${statusOf(app)}: ${verdictOf(app)?.message}`;
}

function details({ rollout }: RolloutProgress): string[] {
  return rollout?.phase === Phase.CANARY ? [...describeSplit(rollout), ...rollout.notes] : [];
}

async function showLastLines(api: Api, app: App): Promise<void> {
  try {
    const lines = (await newestReplicaLogs(api, app)).slice(-LAST_LINES);
    if (lines[0]) note(`Last log lines of ${lines[0].replica}:\n${indent(lines.map(plainText).join("\n"))}`);
  } catch (error) {
    note(`Cannot read its logs: ${messageOf(error)}`);
  }
}

async function showWayBack(api: Api, app: App): Promise<void> {
  // The failure has been told, and a hint that cannot be had adds nothing to it.
  const history = await api.admin.listVersions({ appId: idOf(app) }).catch(() => undefined);
  if (history?.rollbackRevision)
    note(`To go back to version ${history.rollbackRevision}: flyte-apps rollback ${keyOf(app)}`);
}
