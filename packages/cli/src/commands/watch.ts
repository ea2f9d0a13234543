import { verdictOf } from "@flyte-apps/shared/api";
import type { Api } from "./api.ts";
import { type AppEvent, appEvents, currentApps, type Watched } from "./app-events.ts";
import { keyOf, statusCell, versionOf } from "./app-words.ts";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { appJson, type Cell, columnWidths, formatEvent, formatRow, heading, isData } from "./output.ts";
import { note, outputClosed, print } from "./terminal.ts";

const HEADING = heading("TIME", "APP", "STATUS", "REPLICAS", "VERSION", "MESSAGE");
/** Room for rows yet to come, so that columns seldom have to move. */
const MIN_WIDTHS = [8, 24, "Deploying (pulling image)".length];

export async function watch(api: Api, flags: ClientFlags, name?: string): Promise<void> {
  const watched: Watched = name === undefined ? { scope: flags } : { id: await resolveId(api, flags, name) };
  const apps = await currentApps(api, watched);
  const events = appEvents(api, watched, apps, outputClosed, note);
  const { output } = flags;
  if (isData(output)) {
    for await (const { type, app } of events) print([formatEvent(output, { type, app: appJson(app) })]);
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

function cellsOf({ type, app }: AppEvent): Cell[] {
  if (type === "deleted") return [{ text: "Deleted", style: "dim" }];
  const message = verdictOf(app)?.message.replace(/\s+/g, " ") ?? "";
  return [statusCell(app), String(app.status?.currentReplicas ?? 0), String(versionOf(app)), message];
}
