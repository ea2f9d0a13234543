import { type App, type Condition, Status_DeploymentStatus } from "./gen/flyteidl2/app/app_pb.ts";

/** The last condition, which judges the app's current spec. */
export function verdictOf(app: App | undefined): Condition | undefined {
  return app?.status?.conditions.at(-1);
}

export function phaseOf(app: App | undefined): Status_DeploymentStatus {
  return verdictOf(app)?.deploymentStatus ?? Status_DeploymentStatus.UNSPECIFIED;
}
