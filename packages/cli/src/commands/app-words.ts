import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import {
  type App,
  appKey,
  type Identifier,
  Status_DeploymentStatus as Phase,
  phaseOf,
  Spec_DesiredState,
  Status_DeploymentStatusSchema,
  Status_SubstateSchema,
  verdictOf,
} from "@flyte-apps/shared/api";
import type { Cell } from "./output.ts";
import type { Style } from "./terminal.ts";

const COLOURS: Record<number, Style> = { [Phase.ACTIVE]: "green", [Phase.FAILED]: "red", [Phase.STOPPED]: "dim" };
const UNITS = { d: 86_400, h: 3600, m: 60 };

/** Apps from files and from the server always have an id. */
export const idOf = (app: App) => app.metadata?.id as Identifier;
export const keyOf = (app: App) => appKey(idOf(app));
export const versionOf = (app: App) => app.metadata?.revision ?? 0n;
export const isStopped = (app: App) => app.spec?.desiredState === Spec_DesiredState.STOPPED;

/** For a private app, its address inside the cluster. */
export function urlOf({ status }: App): string {
  return status?.ingress?.publicUrl || status?.ingress?.vpcUrl || "";
}

/** Such as "Active" or "Failed (crash loop)". */
export function statusOf(app: App): string {
  const phase = Status_DeploymentStatusSchema.value[phaseOf(app)]?.localName ?? "UNKNOWN";
  const substate = verdictOf(app)?.substate;
  const detail = substate ? Status_SubstateSchema.value[substate]?.name.toLowerCase().replaceAll("_", " ") : undefined;
  return `${phase[0]}${phase.slice(1).toLowerCase()}${detail && detail !== "running" ? ` (${detail})` : ""}`;
}

export function statusCell(app: App): Cell {
  return { text: statusOf(app), style: COLOURS[phaseOf(app)] ?? "yellow" };
}

export function ago(time: Timestamp | undefined): string {
  if (!time) return "-";
  const seconds = Math.max(0, (Date.now() - timestampMs(time)) / 1000);
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit} ago`;
}
