import { isDeepStrictEqual } from "node:util";
import type { KService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { demandOf, heldDuringUpdate, NO_DEMAND, presentDemand } from "../model/quota/demand.ts";
import { dimensionsToCheck, noRoom, type Others, type Resize, shortagesOf, tooManyApps } from "../model/quota/fit.ts";
import { defaultRequestsOf, limitsOf } from "../model/quota/limits.ts";
import { NOTHING, sum } from "../model/quota/size.ts";
import { reservedBy } from "../model/quota/use.ts";
import { isIdle } from "../model/stored/idle-template.ts";
import { isStopped, stores, updatedAt } from "../model/stored/stored-app.ts";
import { namespaceOf } from "../model/tenancy.ts";
import type { AppFinder } from "../write/app-finder.ts";
import { appsAmong, servicesOfTenant } from "../write/app-limit.ts";
import type { PendingWrite, Preparation } from "../write/preparation.ts";
import { indexedServices } from "./tenant-use.ts";

interface Options {
  view: ClusterView;
  finder: AppFinder;
  settings: Settings;
}

/** Refuses a write whose app, or whose pods, can never fit in the tenant's quota. Kubernetes holds the pods to the rest. */
export function requireRoom(options: Options): Preparation {
  const { view, finder, settings } = options;
  return async (write) => {
    const { id, current, signal } = write;
    const limits = limitsOf(id, settings);
    if (Object.values(limits).every((limit) => limit === undefined)) return;
    const resize = resizeOf(write, options);
    const checksSize = resize !== undefined && dimensionsToCheck(resize, limits).length > 0;
    const appLimit = current ? undefined : limits.apps;
    if (!checksSize && appLimit === undefined) return;

    const refusalAmong = (services: KService[]) => {
      const others = services.filter((service) => !stores(service, id));
      const count = appsAmong(others).length;
      if (appLimit !== undefined && count >= appLimit) return tooManyApps(id, count, appLimit);
      const shortages = checksSize ? shortagesOf(resize, limits, reservedAmong(others, write, options)) : [];
      return resize && shortages.length > 0 ? noRoom(id, resize, shortages) : undefined;
    };
    const isCaughtUp = await view.catchUp([], signal).then(
      () => true,
      () => false,
    );
    if (isCaughtUp && !refusalAmong(indexedServices(view, id, settings))) return;
    // Room may have just been made through another replica, so only the API server's word refuses.
    const stored = await servicesOfTenant(finder, id, signal).catch((error) => {
      throw explainClusterError(error);
    });
    const refusal = refusalAmong(stored);
    if (refusal) throw refusal;
  };
}

/** Undefined for a write that starts no pods, or that carries on with what an earlier one was admitted for. */
function resizeOf({ id, current, service }: PendingWrite, { view, settings }: Options): Resize | undefined {
  const template = service.spec?.template;
  if (!template || isIdle(template)) return undefined;
  const defaults = defaultRequestsOf(id, settings);
  const { namespace } = service.metadata;
  const isEnforced = settings.tenants.enabled && namespace === namespaceOf(id, settings);
  const after = demandOf(template, defaults);
  const fresh = { before: NO_DEMAND, after, isEnforced, ownOld: NOTHING };
  if (!current || isStopped(current.metadata)) return fresh;
  // A move adds nothing to the tenant's use, and its old pods are in another namespace.
  if (current.metadata.namespace !== namespace) return { ...fresh, before: after };
  // Only users' writes move this time on. To refuse one of the reconciler's would leave the app down for good.
  const isByReconciler = updatedAt(service.metadata) === updatedAt(current.metadata);
  if (isByReconciler || isDeepStrictEqual(template, current.spec?.template)) return undefined;
  const workload = view.workload(current);
  const ownOld = isEnforced ? heldDuringUpdate(workload, service, defaults) : NOTHING;
  return { before: presentDemand(workload, defaults), after, isEnforced, ownOld };
}

/** An app that moves counts once for the tenant, and with its copy for the namespace. */
function reservedAmong(services: KService[], { id }: PendingWrite, { view, settings }: Options): Others {
  const defaults = defaultRequestsOf(id, settings);
  const total = (some: KService[]) => sum(some.map((service) => reservedBy(view.workload(service), defaults)));
  const namespace = namespaceOf(id, settings);
  const inNamespace = services.filter(
    ({ metadata }) => metadata.namespace === namespace && !metadata.deletionTimestamp,
  );
  return { everywhere: total(appsAmong(services)), inNamespace: total(inNamespace) };
}
