import { Code, ConnectError } from "@connectrpc/connect";
import { type Cluster, hasStatus, KINDS, type KubeObject } from "@flyte-apps/kube";
import { Backoff, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { namespacesOf, type Tenant, tenantKey } from "../model/tenancy.ts";
import { mendingPatch, stamped } from "./drift.ts";
import { HOME_LABEL, isMarked, markedTenant } from "./marks.ts";
import { innerParts, namespacePart, type Part, type ShapeObject, type ShapeResource } from "./shape.ts";
import type { EgressRule } from "./walls.ts";

/** The API server's authorizer and admission learn of a new RoleBinding or namespace through watches of their own. */
const SETTLE_MS = 5000;
const RETRY = { firstMs: 10, maxMs: 200 };

/** The RoleBinding lets us write the rest. A quota without the LimitRange's defaults would refuse every pod. */
const STAGES: ShapeResource[][] = [
  ["rolebindings"],
  ["networkpolicies", "serviceaccounts", "limitranges"],
  ["resourcequotas"],
];

/** A namespace, as it is to be set up. `cluster` is in that namespace. */
export interface Site {
  cluster: Cluster;
  settings: Settings;
  /** False in a namespace of the operator's, where an object without our label is theirs. */
  isOwn: boolean;
}

/** Makes a tenant's namespace, `cluster.namespace`, and whatever it lacks. */
export async function setUpNamespace(
  { cluster, settings, uploadStore }: { cluster: Cluster; settings: Settings; uploadStore: EgressRule[] },
  tenant: Tenant,
  isMapped: boolean,
  signal: AbortSignal,
): Promise<void> {
  const part = namespacePart(cluster.namespace, tenant, settings);
  // We may have no right to create a namespace with the operator's name, and need none if it is there.
  const found = isMapped ? await lookUp(cluster, part, signal) : undefined;
  const namespace = found ?? (await createOrLookUp(cluster, part, signal));
  const refusal = refusalOf(namespace, tenant, isMapped, settings);
  if (refusal) throw refusal;
  const site = { cluster, settings, isOwn: isMarked(namespace, settings) };
  const parts = innerParts(tenant, site.isOwn, settings, uploadStore).filter(({ object }) => object);
  for (const stage of STAGES) {
    const due = parts.filter(({ resource }) => stage.includes(resource));
    await Promise.all(due.map((part) => onceSettled(() => provide(site, part, signal), signal)));
  }
}

/** Why a tenant cannot have a namespace that exists, if there is a reason. */
export function refusalOf(namespace: KubeObject, tenant: Tenant, isMapped: boolean, settings: Settings) {
  const { name, labels, deletionTimestamp } = namespace.metadata;
  const subject = `the namespace ${name} of ${tenantKey(tenant)}`;
  const refuse = (why: string) => new ConnectError(`${subject} ${why}`, Code.FailedPrecondition);
  if (deletionTimestamp) return unavailable(`${subject} is being deleted; try again once it is gone`);
  if (isMarked(namespace, settings)) {
    const holder = markedTenant(namespace);
    const isHeld = holder && tenantKey(holder) !== tenantKey(tenant) && namespacesOf(holder, settings).includes(name);
    return isHeld ? refuse("is another tenant's; change internalApps.tenants.overrides") : undefined;
  }
  if (labels?.[HOME_LABEL]) return refuse("belongs to another installation; change internalApps.tenants.overrides");
  if (isMapped) return undefined;
  return refuse("exists, and flyte-apps did not make it; delete it, or name it in internalApps.tenants.overrides");
}

/** Creates a part that seems to be missing. One that is there after all, but without our label, is taken or left. */
export async function provide({ cluster, settings, isOwn }: Site, part: Part, signal: AbortSignal): Promise<void> {
  const present = await createOrLookUp(cluster, part, signal);
  if (isMarked(present, settings)) return;
  if (isOwn) return mend(cluster, part, present, signal);
  if (part.resource === "serviceaccounts") return;
  const theirs = `a ${KINDS[part.resource].kind} ${part.name} that flyte-apps did not make`;
  throw new ConnectError(`the namespace ${cluster.namespace} has ${theirs}; rename that`, Code.FailedPrecondition);
}

/** Patches or deletes an object of ours, if it is not as its part asks. */
export async function mend(cluster: Cluster, part: Part, present: ShapeObject, signal: AbortSignal): Promise<void> {
  const { resource, name, object } = part;
  if (!object) return cluster.delete(resource, name, { uid: present.metadata.uid, signal });
  const patch = mendingPatch(present, object);
  if (patch) await cluster.patch(resource, name, patch, { signal });
}

async function createOrLookUp(cluster: Cluster, part: Part, signal: AbortSignal): Promise<ShapeObject> {
  if (!part.object) throw new Error(`the settings ask for no ${part.resource} ${part.name}`);
  try {
    return await cluster.create(part.resource, stamped(part.object), { signal });
  } catch (error) {
    const present = hasStatus(error, 409) && (await lookUp(cluster, part, signal));
    if (!present) throw error;
    return present;
  }
}

/** A list needs no right beyond the informers'. */
async function lookUp(cluster: Cluster, { resource, name }: Part, signal: AbortSignal) {
  return (await cluster.list(resource, { fields: { "metadata.name": name } }, { signal })).items[0];
}

async function onceSettled(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + SETTLE_MS;
  for (const backoff = new Backoff(RETRY); ; await backoff.wait(signal)) {
    try {
      return await work();
    } catch (error) {
      const mayPass =
        hasStatus(error, 404, 409) || (hasStatus(error, 403) && /cannot \w+ resource/.test(error.message));
      if (!mayPass || performance.now() > deadline) throw error;
      signal.throwIfAborted();
    }
  }
}
