import { Code, ConnectError } from "@connectrpc/connect";
import { type AppName, formatAmount, type QuotaResource, RESOURCE_LABELS } from "@flyte-apps/shared";
import { countReplicas } from "../status/wording.ts";
import { tenantKey } from "../tenancy.ts";
import type { Demand } from "./demand.ts";
import type { Limits } from "./limits.ts";
import { DIMENSIONS, type Dimension, type Size } from "./size.ts";

/** A write that gives an app new pods. */
export interface Resize {
  before: Demand;
  after: Demand;
  /** Whether the new pods are in the namespace that has the ResourceQuota. */
  isEnforced: boolean;
  /** What the app's old pods hold there until the new ones serve. */
  ownOld: Size;
}

/** What the tenant's other apps have reserved. */
export interface Others {
  everywhere: Size;
  /** Without those that have yet to move into the tenant's namespace. */
  inNamespace: Size;
}

export interface Shortage {
  dimension: Dimension;
  limit: number;
  needed: number;
  others: number;
  ownOld: number;
}

/** How the API names and measures each resource. */
export const API_UNITS: Record<Dimension, { resource: QuotaResource; divisor: number }> = {
  milliCpu: { resource: "cpu", divisor: 1000 },
  memory: { resource: "memory", divisor: 1 },
  gpus: { resource: "gpus", divisor: 1 },
};

/** The resources in which the write must fit. There are none for one that lowers use, so a tenant can always shrink. */
export function dimensionsToCheck(resize: Resize, limits: Limits): Dimension[] {
  const { before, after, isEnforced } = resize;
  const limited = DIMENSIONS.filter((dimension) => limits[dimension] !== undefined);
  const growing = limited.filter((dimension) => exceeds(after, before, dimension));
  const shrinks = after.max < before.max || limited.some((dimension) => exceeds(before, after, dimension));
  if (!isEnforced || (growing.length === 0 && shrinks)) return growing;
  return limited.filter((dimension) => after.replica[dimension] > 0);
}

/** Where the new pods could not start, even if all of the tenant's apps were idle. */
export function shortagesOf(resize: Resize, limits: Limits, others: Others): Shortage[] {
  const { before, after, ownOld } = resize;
  return dimensionsToCheck(resize, limits).flatMap((dimension) => {
    const limit = limits[dimension] ?? Infinity;
    const needed = after.replica[dimension] * after.toStart;
    const own = ownOld[dimension];
    // Growth is held against all of the tenant's apps. Kubernetes then sees only the pods in the namespace.
    const asGrowth = exceeds(after, before, dimension) && needed + others.everywhere[dimension] > limit;
    if (!asGrowth && !(resize.isEnforced && needed + own + others.inNamespace[dimension] > limit)) return [];
    const reserved = (asGrowth ? others.everywhere : others.inNamespace)[dimension];
    // If it would not fit without its old pods either, they only distract from that.
    return [{ dimension, limit, needed, others: reserved, ownOld: needed + reserved > limit ? 0 : own }];
  });
}

export function noRoom(id: AppName, { after }: Resize, shortages: Shortage[]): ConnectError {
  const wayOut = shortages.every(({ ownOld }) => ownOld > 0)
    ? `Use --replace to end its old replicas first; \`flyte-apps policy ${id.name} --replace\` does so for restarts and Flyte's SDK too`
    : "Ask for less, stop or shrink another app, or have the quota raised";
  const facts = shortages.map((shortage) => describe(shortage, after.toStart)).join(" ");
  const message = `the quota of ${tenantKey(id)} has no room for ${id.name}. ${facts} ${wayOut}`;
  return new ConnectError(message, Code.FailedPrecondition);
}

export function tooManyApps(id: AppName, count: number, limit: number): ConnectError {
  return new ConnectError(
    `the quota of ${tenantKey(id)} has no room for ${id.name}. Apps: ${count} of ${limit} used, 0 left. Stopped apps count, so delete one, or have the quota raised`,
    Code.FailedPrecondition,
  );
}

/** Whether `a` asks for more than `b`, to start or at rest. */
function exceeds(a: Demand, b: Demand, dimension: Dimension): boolean {
  return (["toStart", "min"] as const).some(
    (count) => a.replica[dimension] * a[count] > b.replica[dimension] * b[count],
  );
}

function describe({ dimension, limit, needed, others, ownOld }: Shortage, replicas: number): string {
  const { resource, divisor } = API_UNITS[dimension];
  const amount = (value: number) => formatAmount(resource, value / divisor);
  const used = others + ownOld;
  const holders = [
    others > 0 && `${amount(others)} by other apps' minimum replicas`,
    ownOld > 0 && `${amount(ownOld)} by its own old replicas`,
  ].filter(Boolean);
  const use = `${amount(used)} of ${amount(limit)} used${used > 0 ? ` (${holders.join(", ")})` : ""}`;
  const left = `${amount(Math.max(0, limit - used))} left`;
  return `${RESOURCE_LABELS[resource]}: needs ${amount(needed)} for ${countReplicas(replicas)}; ${use}, ${left}.`;
}
