import { type Api, keyOf, urlOf, versionOf } from "@flyte-apps/client";
import { Filter_Function } from "@flyte-apps/shared/api";
import { ago, statusCell } from "./cells.ts";
import { describeScope, type ListFilter, listApps } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { isData, jsonOf, printData } from "./output.ts";
import { heading, printTable } from "./table.ts";
import { note } from "./terminal.ts";

export async function list(api: Api, flags: ClientFlags & { status?: string; search?: string }): Promise<void> {
  const filters: ListFilter[] = [];
  if (flags.status) {
    const values = [`DEPLOYMENT_STATUS_${flags.status.toUpperCase()}`];
    filters.push({ field: "status_phase", function: Filter_Function.EQUAL, values });
  }
  if (flags.search)
    filters.push({ field: "name", function: Filter_Function.CONTAINS_CASE_INSENSITIVE, values: [flags.search] });
  const apps = await listApps(api, flags, filters);
  if (isData(flags.output)) return printData(flags.output, apps.map(jsonOf));
  if (apps.length === 0) return note(`No ${filters.length > 0 ? "such " : ""}apps${describeScope(flags)}.`);
  const rows = apps.map((app) => [
    keyOf(app),
    statusCell(app),
    String(app.status?.currentReplicas ?? 0),
    String(versionOf(app)),
    ago(app.status?.lastUpdatedAt),
    urlOf(app),
  ]);
  printTable([heading("APP", "STATUS", "REPLICAS", "VERSION", "UPDATED", "URL"), ...rows]);
}
