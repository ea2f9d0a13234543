import { conditionOf, type KService, type Revision, type TrafficTarget } from "@flyte-apps/kube";
import { type ConditionState, TRUE } from "../conditions.ts";
import { isReady } from "./revision-status.ts";

const ALL_TO_LATEST: TrafficTarget[] = [{ latestRevision: true, percent: 100 }];

export interface Routes {
  /** Each names its Revision. */
  targets: TrafficTarget[];
  /** Not set while the traffic follows the latest Revision and none is ready. */
  condition?: ConditionState;
}

export function wantedTargets({ spec }: KService): TrafficTarget[] {
  return spec?.traffic?.length ? spec.traffic : ALL_TO_LATEST;
}

/** Where requests go. Like Knative, it keeps the routes that it has while a target cannot serve. Revisions are newest first. */
export function routesOf(service: KService, revisions: Revision[]): Routes {
  const named = (name: string | undefined) => revisions.find(({ metadata }) => metadata.name === name);
  const wanted = wantedTargets(service);
  const resolved = wanted.map((target) => (target.revisionName ? named(target.revisionName) : revisions.find(isReady)));
  if (resolved.every((revision) => revision && isReady(revision))) {
    return {
      targets: wanted.map((target, at) => ({ ...target, revisionName: resolved[at]?.metadata.name })),
      condition: TRUE,
    };
  }
  const targets = service.status?.traffic?.filter(({ revisionName }) => named(revisionName)) ?? [];
  const unready = wanted.find(
    ({ revisionName }) => revisionName && conditionOf(named(revisionName), "Ready")?.status !== "True",
  );
  if (!unready) return { targets: [] };
  const revision = named(unready.revisionName);
  const status = revision ? (conditionOf(revision, "Ready")?.status ?? "Unknown") : "False";
  const message = `Revision "${unready.revisionName}" referenced in traffic ${revision ? "is not ready" : "not found"}.`;
  return { targets, condition: { status, reason: "RevisionMissing", message } };
}

/** The routes that stay when two Revisions that need the same port are both to serve, which only this machine refuses. */
export function withPortClash(service: KService, port: number): Routes {
  const message = `Two versions cannot both listen on port ${port} of this machine. Have the app listen on $PORT.`;
  return { targets: service.status?.traffic ?? [], condition: { status: "False", reason: "PortTaken", message } };
}
