import {
  type App,
  type Condition,
  Status_DeploymentStatus as Phase,
  Status_Substate as Substate,
} from "./gen/flyteidl2/app/app_pb.ts";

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

/** The last condition, which judges the app's current spec. */
export function verdictOf(app: App | undefined): Condition | undefined {
  return app?.status?.conditions.at(-1);
}

export function phaseOf(app: App | undefined): Phase {
  return verdictOf(app)?.deploymentStatus ?? Phase.UNSPECIFIED;
}

/** The app's phase as people read it. */
export function stateOf(app: App): State {
  return STATE_OF_PHASE[phaseOf(app)] ?? "Pending";
}

/** Such as "Crash loop". Undefined where the state says it all. */
export function substateOf(app: App): string | undefined {
  return SUBSTATES[verdictOf(app)?.substate ?? Substate.SUBSTATE_UNSPECIFIED];
}

/** Both in one phrase, such as "Active" or "Failed (crash loop)". */
export function statusOf(app: App): string {
  const substate = substateOf(app);
  return substate ? `${stateOf(app)} (${substate.toLowerCase()})` : stateOf(app);
}
