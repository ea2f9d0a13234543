import {
  type App,
  type AppName,
  Status_DeploymentStatus as Phase,
  phaseOf,
  Status_Substate as Substate,
  verdictOf,
} from "@flyte-apps/shared/api";

export const STATES = ["Active", "Deploying", "Pending", "Failed", "Stopped"] as const;
export type State = (typeof STATES)[number];

const STATE_OF_PHASE: Partial<Record<Phase, State>> = {
  [Phase.ACTIVE]: "Active",
  [Phase.DEPLOYING]: "Deploying",
  [Phase.FAILED]: "Failed",
  [Phase.STOPPED]: "Stopped",
};

const SUBSTATES: Partial<Record<Substate, string>> = {
  [Substate.PULLING_IMAGE]: "Pulling the image",
  [Substate.INITIALIZING]: "Starting",
  [Substate.WEBHOOK_ERROR]: "Refused by a webhook",
  [Substate.IMAGE_PULL_ERROR]: "Image pull error",
  [Substate.SECRET_MOUNT_ERROR]: "Missing secret",
  [Substate.CRASH_LOOP]: "Crash loop",
  [Substate.OOM_KILLED]: "Out of memory",
  [Substate.SCALED_TO_ZERO]: "Scaled to zero",
  [Substate.SCALING_FROM_ZERO]: "Waking",
  [Substate.SCALING_UP]: "Scaling up",
  [Substate.SCALING_DOWN]: "Scaling down",
};

export function idOf(app: App): AppName {
  const { project = "", domain = "", name = "" } = app.metadata?.id ?? {};
  return { project, domain, name };
}

export function stateOf(app: App): State {
  return STATE_OF_PHASE[phaseOf(app)] ?? "Pending";
}

/** Undefined where the state says it all. */
export function substateOf(app: App): string | undefined {
  return SUBSTATES[verdictOf(app)?.substate ?? Substate.SUBSTATE_UNSPECIFIED];
}

export function imageOf({ spec }: App): string {
  if (spec?.appPayload.case !== "pod") return spec?.appPayload.value?.image ?? "";
  const { podSpec, primaryContainerName } = spec.appPayload.value;
  const containers = [podSpec?.containers].flat() as ({ name?: unknown; image?: unknown } | undefined)[];
  const primary = containers.find((container) => container?.name === (primaryContainerName || "app")) ?? containers[0];
  return String(primary?.image ?? "");
}
