import { randomBytes } from "node:crypto";
import { ALL_NAMESPACES, hasStatus, listAll, type Namespace } from "@flyte-apps/kube";
import type { KubernetesCluster } from "@flyte-apps/kube/rest";
import { messageOf } from "@flyte-apps/shared";
import { type Tenant, tenantKey } from "../model/tenancy.ts";
import { HOME_LABEL, markedTenant, TENANT_ANNOTATION } from "../tenants/marks.ts";
import { setUpNamespace } from "../tenants/set-up.ts";
import { isAllowed } from "./access-review.ts";
import type { Installation } from "./check.ts";

/** No app's project can have this name. */
const PROBE_TENANT = { project: "_probe", domain: "doctor" };
/** An older namespace was left by a doctor that was interrupted. */
const MAX_AGE_MS = 15 * 60_000;
const SET_UP_MS = 30_000;

/** A namespace that is like those in which new apps run. */
export interface Sample {
  cluster: KubernetesCluster;
  /** Not set for the home namespace. */
  tenant?: Tenant;
  /** Why doctor has no namespace of its own, and so must make only dry runs in this one. */
  whyBorrowed?: string;
}

/** Sets a namespace up as a tenant's and deletes it afterwards. Failing that, it borrows a tenant's, or the home one. */
export async function withSampleNamespace<T>(installation: Installation, use: (sample: Sample) => Promise<T>) {
  const { cluster: home, settings, probe } = installation;
  if (!settings.tenants.enabled) return use({ cluster: home, whyBorrowed: "tenants are off" });
  const ours = await ourNamespaces(installation);
  const borrow = (whyBorrowed: string) => {
    const found = ours.find((namespace) => markedTenant(namespace)?.project !== PROBE_TENANT.project);
    return use({
      cluster: found ? home.in(found.metadata.name) : home,
      tenant: found && markedTenant(found),
      whyBorrowed,
    });
  };
  if (!probe) return borrow("--no-probe is given");
  if (!(await mayProbe(home))) return borrow("you may not create and delete namespaces and pods");
  for (const { metadata } of ours.filter(isLeftOver)) await home.delete("namespaces", metadata.name);
  const cluster = home.in(`${settings.namespace.slice(0, 48)}-probe-${randomBytes(4).toString("hex")}`);
  try {
    const signal = AbortSignal.timeout(SET_UP_MS);
    const failure = await setUpNamespace({ cluster, settings, uploadStore: [] }, PROBE_TENANT, false, signal).then(
      () => undefined,
      messageOf,
    );
    return await (failure
      ? borrow(`no namespace could be set up: ${failure}`)
      : use({ cluster, tenant: PROBE_TENANT }));
  } finally {
    await home.delete("namespaces", cluster.namespace);
  }
}

async function ourNamespaces({ cluster, settings }: Installation): Promise<Namespace[]> {
  try {
    const all = await Array.fromAsync(listAll(cluster, "namespaces", { labels: { [HOME_LABEL]: settings.namespace } }));
    return all.filter(({ metadata }) => !metadata.deletionTimestamp);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return [];
  }
}

async function mayProbe(cluster: KubernetesCluster): Promise<boolean> {
  const actions = ["namespaces", "pods"].flatMap((resource) =>
    ["create", "delete"].map((verb) => ({ group: "", resource, verb })),
  );
  return (await Promise.all(actions.map((action) => isAllowed(cluster.in(ALL_NAMESPACES), action)))).every(Boolean);
}

function isLeftOver({ metadata }: Namespace): boolean {
  const ageMs = Date.now() - Date.parse(metadata.creationTimestamp ?? "");
  return metadata.annotations?.[TENANT_ANNOTATION] === tenantKey(PROBE_TENANT) && ageMs > MAX_AGE_MS;
}
