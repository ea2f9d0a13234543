import { messageOf } from "@flyte-apps/shared";
import { type App, Status_DeploymentStatus as Phase, phaseOf, verdictOf } from "@flyte-apps/shared/api";
import type { Api } from "./api.ts";
import { appEvents } from "./app-events.ts";
import { idOf, keyOf, statusOf, versionOf } from "./app-words.ts";
import { readBacklog } from "./log-lines.ts";
import { plainText } from "./logs.ts";
import { Progress } from "./progress.ts";
import { fail, indent, note } from "./terminal.ts";

const LAST_LINES = 20;

/** Follows a stored change until the app serves or cannot, and says which. Returns the app as last seen. */
export async function awaitRollout(api: Api, stored: App, deadline: AbortSignal) {
  const progress = new Progress();
  const { app, problem } = await follow(api, stored, deadline, progress).finally(() => progress.end());
  const key = keyOf(app);
  if (problem) {
    fail(`${key} ${problem}`);
  } else if (phaseOf(app) === Phase.ACTIVE) {
    const took = app === stored ? "" : ` after ${progress.elapsed}`;
    note(`${key} is ready${took}. ${verdictOf(app)?.message}`, "green");
    return { app, isReady: true };
  } else {
    fail(`${key} version ${versionOf(app)}: ${statusOf(app)}\n${indent(verdictOf(app)?.message ?? "")}`);
    await showLastLines(api, app).catch((error) => note(`Cannot read its logs: ${messageOf(error)}`));
    if (versionOf(app) > 1n) note(`To go back to version ${versionOf(app) - 1n}: flyte-apps rollback ${key}`);
  }
  return { app, isReady: false };
}

async function follow(api: Api, stored: App, deadline: AbortSignal, progress: Progress) {
  let app = stored;
  for await (const event of appEvents(api, { id: idOf(stored) }, [stored], deadline, (news) => progress.step(news))) {
    if (event.type === "deleted") return { app, problem: "was deleted meanwhile" };
    if (versionOf(event.app) < versionOf(stored)) continue;
    app = event.app;
    if (versionOf(app) > versionOf(stored))
      return { app, problem: `was changed meanwhile, to version ${versionOf(app)}` };
    if (phaseOf(app) === Phase.STOPPED) return { app, problem: "was stopped meanwhile" };
    if (isSettled(app)) return { app };
    progress.step(`${statusOf(app)}: ${verdictOf(app)?.message}`);
  }
  // The deadline is shared, so this app's turn may have come only after it passed.
  app = await api.get(idOf(stored));
  if (isSettled(app) && versionOf(app) === versionOf(stored)) return { app };
  const state = `${statusOf(app)}: ${verdictOf(app)?.message}`;
  return { app, problem: `was not ready within --timeout. The rollout goes on.\n${indent(state)}` };
}

function isSettled(app: App): boolean {
  return phaseOf(app) === Phase.ACTIVE || phaseOf(app) === Phase.FAILED;
}

/** Only from the failing Revision, since an older one may still serve and print. */
async function showLastLines(api: Api, app: App): Promise<void> {
  const appId = idOf(app);
  const { replicas } = await api.admin.listReplicas({ appId });
  const own = replicas.filter(({ metadata }) => metadata?.id?.name.startsWith(`${verdictOf(app)?.deploymentId}-`));
  const replica = (own.find(({ status }) => status?.deploymentStatus === "Failed") ?? own[0])?.metadata?.id?.name;
  const lines = replica ? (await readBacklog(api, { appId, replica })).slice(-LAST_LINES) : [];
  if (lines.length > 0) note(`Last log lines of ${replica}:\n${indent(lines.map(plainText).join("\n"))}`);
}
