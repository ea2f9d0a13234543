import { type CoreService, KINDS, type KService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { type CallNames, isKnatives } from "../model/call-names.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";
import { namespaceOf, type Tenant } from "../model/tenancy.ts";

// An alias is a Service of type ExternalName that leads one of an app's names to the gateway.

/** What aliases need to know of an app. */
export interface Peer {
  names: CallNames;
  kservice: Pick<KService["metadata"], "name" | "namespace" | "uid">;
}

/** The aliases that a tenant's apps need in one of its namespaces. `gateway` is a full host name. */
export function aliasesFor(
  tenant: Tenant,
  peers: Peer[],
  namespace: string,
  gateway: string,
  settings: Settings,
): CoreService[] {
  const { project, domain } = tenant;
  const labels = {
    [FLYTE_APPS_KEYS.alias]: settings.namespace,
    [FLYTE_KEYS.project]: project,
    [FLYTE_KEYS.domain]: domain,
  };
  const isCurrent = namespace === namespaceOf(tenant, settings);
  return [...holdersOf(tenant, peers)].map(([name, { kservice }]) => {
    // An owner must lie in the same namespace. One that is about to move away would take the alias with it too soon.
    const isOwned = isCurrent && kservice.namespace === namespace;
    const owner = { ...KINDS.services, name: kservice.name, uid: kservice.uid ?? "" };
    return {
      metadata: { name, namespace, labels, ownerReferences: isOwned ? [owner] : undefined },
      spec: { type: "ExternalName", externalName: gateway },
    };
  });
}

function holdersOf(tenant: Tenant, peers: Peer[]): Map<string, Peer> {
  const holders = new Map(peers.map((peer) => [peer.names.own, peer]));
  const kservices = peers.map(({ kservice }) => kservice.name);
  for (const [name, [peer, rival]] of Map.groupBy(peers, ({ names }) => names.shared))
    if (name && peer && !rival && !holders.has(name) && !isKnatives(name, tenant, kservices)) holders.set(name, peer);
  return holders;
}

/** The merge patch that makes a stored alias the wanted one, or none if it is that already. */
export function aliasPatch(stored: CoreService, wanted: CoreService): object | undefined {
  const essence = ({ metadata, spec }: CoreService) =>
    [spec.type, spec.externalName, metadata.ownerReferences?.[0]?.uid].join(" ");
  if (essence(stored) === essence(wanted)) return undefined;
  const { resourceVersion } = stored.metadata;
  return { metadata: { resourceVersion, ownerReferences: wanted.metadata.ownerReferences ?? null }, spec: wanted.spec };
}
