import { type Api, type AppEvent, keyOf, versionOf, watchApps } from "@flyte-apps/client";
import type { AppName } from "@flyte-apps/shared";
import { type App, verdictOf } from "@flyte-apps/shared/api";
import { statusCell } from "./cells.ts";
import { inScope, listApps, projectTarget, resolveId, type Scope } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { formatEvent, isData, jsonOf } from "./output.ts";
import { columnWidths, formatRow, heading, type TableCell } from "./table.ts";
import { connectionNews, note, print, untilOutputCloses } from "./terminal.ts";

const HEADING = heading("TIME", "APP", "STATUS", "REPLICAS", "VERSION", "MESSAGE");
/** Room for rows yet to come, so that columns seldom have to move. */
const MIN_WIDTHS = [8, 24, "Deploying (pulling the image)".length];

export async function watch(api: Api, flags: ClientFlags, name?: string): Promise<void> {
  const id = name === undefined ? undefined : await resolveId(api, flags, name);
  // Unlike the Watch, which would keep trying, this fails if the endpoint is wrong.
  const apps = id ? [(await api.find(id)) ?? []].flat() : await listApps(api, flags);
  const events = appEvents(api, id, flags, apps, untilOutputCloses());
  const { output } = flags;
  if (isData(output)) {
    for await (const { type, app } of events) print([formatEvent(output, { type, app: jsonOf(app) })]);
    return;
  }
  let widths = columnWidths([HEADING, ...apps.map((app) => ["", keyOf(app)])], MIN_WIDTHS);
  print([formatRow(HEADING, widths)]);
  const lastShown = new Map<string, string>();
  for await (const event of events) {
    const cells = cellsOf(event);
    const key = keyOf(event.app);
    if (lastShown.get(key) === JSON.stringify(cells)) continue;
    lastShown.set(key, JSON.stringify(cells));
    const row = [new Date().toTimeString().slice(0, 8), key, ...cells];
    widths = columnWidths([row], widths);
    print([formatRow(row, widths)]);
  }
}

/** The `current` apps, then each change to the one app, or without an id, to those in the scope. */
async function* appEvents(api: Api, id: AppName | undefined, scope: Scope, current: App[], signal: AbortSignal) {
  for (const app of current) yield { type: "added" as const, app };
  const target = id ? { case: "appId" as const, value: id } : projectTarget(scope);
  const tellOfConnection = connectionNews(note);
  for await (const event of watchApps(api, { target }, new Map(current.map((app) => [keyOf(app), app])), signal)) {
    tellOfConnection(event);
    if ("app" in event && (id || inScope(event.app, scope))) yield event;
  }
}

function cellsOf({ type, app }: AppEvent): TableCell[] {
  if (type === "deleted") return [{ text: "Deleted", style: "dim" }];
  const message = verdictOf(app)?.message.replace(/\s+/g, " ") ?? "";
  return [statusCell(app), String(app.status?.currentReplicas ?? 0), String(versionOf(app)), message];
}
