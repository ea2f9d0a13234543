import { type Api, awaitRollout, keyOf, newestReplicaLogs, type Rollout, versionOf } from "@flyte-apps/client";
import { messageOf } from "@flyte-apps/shared";
import { type App, statusOf, verdictOf } from "@flyte-apps/shared/api";
import { plainText } from "./logs.ts";
import { Progress } from "./progress.ts";
import { connectionNews, fail, indent, note } from "./terminal.ts";

const LAST_LINES = 20;

/** Shows a stored change's progress until the app serves or cannot, and says which. */
export async function showRollout(api: Api, stored: App, deadline: AbortSignal): Promise<Rollout> {
  const progress = new Progress();
  const tellOfConnection = connectionNews((news) => progress.step(news));
  const rollout = await awaitRollout(api, stored, deadline, (event) => {
    tellOfConnection(event);
    if ("app" in event) progress.step(statusLine(event.app));
  }).finally(() => progress.end());

  const { app, ending } = rollout;
  const key = keyOf(app);
  if (ending === "ready") {
    const took = app === stored ? "" : ` after ${progress.elapsed}`;
    note(`${key} is ready${took}. ${verdictOf(app)?.message}`, "green");
  } else if (ending === "failed") {
    fail(`${key} version ${versionOf(app)}: ${statusOf(app)}\n${indent(verdictOf(app)?.message ?? "")}`);
    await showLastLines(api, app);
    if (versionOf(app) > 1n) note(`To go back to version ${versionOf(app) - 1n}: flyte-apps rollback ${key}`);
  } else if (ending === "timeout") {
    fail(`${key} was not ready within --timeout. The rollout goes on.\n${indent(statusLine(app))}`);
    await showLastLines(api, app);
  } else if (ending === "replaced") {
    fail(`${key} was changed meanwhile, to version ${versionOf(app)}`);
  } else {
    fail(`${key} was ${ending} meanwhile`);
  }
  return rollout;
}

function statusLine(app: App): string {
  return `${statusOf(app)}: ${verdictOf(app)?.message}`;
}

async function showLastLines(api: Api, app: App): Promise<void> {
  try {
    const lines = (await newestReplicaLogs(api, app)).slice(-LAST_LINES);
    if (lines[0]) note(`Last log lines of ${lines[0].replica}:\n${indent(lines.map(plainText).join("\n"))}`);
  } catch (error) {
    note(`Cannot read its logs: ${messageOf(error)}`);
  }
}
