import { KNATIVE, type LabelSelector, type NetworkPeer, type NetworkPolicy, type NetworkPort } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { settingsOfTenant, type Tenant, tenantKey } from "../model/tenancy.ts";
import type { Peer } from "../tenant-network-config.ts";
import { HOME_LABEL } from "./marks.ts";

// Every app is reached through the same Knative gateway and activator, so an ingress policy cannot tell one tenant's
// request from another's. It is the caller's egress policy that keeps it away from those two.

type Spec = NetworkPolicy["spec"];
export type EgressRule = NonNullable<Spec["egress"]>[number];

/** Where clusters keep pods, Services and nodes, and clouds their metadata. */
const CLOSED_RANGES = [
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "100.64.0.0/10",
  "169.254.0.0/16",
  "192.0.0.0/24",
  "198.18.0.0/15",
  "240.0.0.0/4",
  // GKE's default range for Services, and Azure's host agent.
  "34.118.224.0/20",
  "168.63.129.16/32",
  "fc00::/7",
  "fe80::/10",
];
const EVERYWHERE = ["0.0.0.0/0", "::/0"];
const LINK_LOCAL = "169.254.0.0/16";
/** The plain and cluster-local ports of Knative's activator, and of Kourier, Istio, Contour and Envoy Gateway. In order. */
const KNATIVE_PORTS = [80, 8012, 8013, 8080, 8081, 8112, 8444, 10_080];

/** Knative's sidecar serves request figures here, for Prometheus. */
export const FIGURES_PORT = 9091;
const API_PORT = 8090;
/** For calls between apps, for the bucket, and the two that anyone may call. */
const GATEWAY_PORTS = [8081, 8082, 8080, 8443];

const NAME_LABEL = "kubernetes.io/metadata.name";
const KNATIVE_PODS: LabelSelector = { matchExpressions: [{ key: KNATIVE.service, operator: "Exists" }] };
const NO_TENANTS = { key: HOME_LABEL, operator: "DoesNotExist" };

const tcp = (port: number): NetworkPort => ({ protocol: "TCP", port });
const tcpAndUdp = (port: number): NetworkPort[] => [{ protocol: "UDP", port }, tcp(port)];
const named = (namespace: string): LabelSelector => ({ matchLabels: { [NAME_LABEL]: namespace } });

const DNS: EgressRule[] = [
  // NodeLocal DNS and clouds' resolvers are no pods, and their addresses differ from cluster to cluster.
  { ports: tcpAndUdp(53) },
  { to: [{ namespaceSelector: named("openshift-dns") }], ports: tcpAndUdp(5353) },
];

/** In a namespace of the operator's own, pods that are not Knative's are left as they were. */
export function walledPods(isOwnNamespace: boolean): LabelSelector {
  return isOwnNamespace ? {} : KNATIVE_PODS;
}

/** A tenant's pods do not reach each other either, or one could forge the header that names a calling app. */
export function tenantWall(tenant: Tenant, pods: LabelSelector, settings: Settings, uploadStore: EgressRule[]): Spec {
  const { network, overrides } = settings.tenants;
  const own = overrides[tenantKey(tenant)]?.network;
  // Other tenants' requests to the store pass through the data plane, which holds them to their own folders.
  const store = settingsOfTenant(tenant, settings).bucketAccess === "identity" ? uploadStore : [];
  const knative = { matchExpressions: [{ key: NAME_LABEL, operator: "In", values: network.knativeNamespaces }] };
  return {
    podSelector: pods,
    policyTypes: ["Ingress", "Egress"],
    ingress: [
      { from: [{ namespaceSelector: knative }] },
      { from: [{ namespaceSelector: { matchExpressions: [NO_TENANTS] } }], ports: [tcp(FIGURES_PORT)] },
      ...[...network.allowFrom, ...(own?.allowFrom ?? [])].map((peer) => ({ from: [peerOf(peer)], ...portsOf(peer) })),
    ],
    egress: [...outside(settings), ...DNS, ...store, ...allowed([...network.allow, ...(own?.allow ?? [])])],
  };
}

/** Lets apps reach a release's API and gateway. It is a policy of its own, as two releases may serve the same apps. */
export function doorToRelease(release: { name: string; namespace: string }, pods: LabelSelector): Spec {
  const podsOf = (...components: string[]): NetworkPeer => ({
    namespaceSelector: named(release.namespace),
    podSelector: {
      matchLabels: { "app.kubernetes.io/name": "flyte-apps", "app.kubernetes.io/instance": release.name },
      matchExpressions: [{ key: "app.kubernetes.io/component", operator: "In", values: components }],
    },
  });
  return {
    podSelector: pods,
    policyTypes: ["Egress"],
    egress: [
      { to: [podsOf("control-plane", "unified")], ports: [tcp(API_PORT)] },
      { to: [podsOf("gateway")], ports: GATEWAY_PORTS.map(tcp) },
    ],
  };
}

/**
 * Keeps the apps in the home namespace from Knative's gateways, and leaves them as much else as a policy can. A private
 * address may be a database or a Knative pod, and only the port tells which. Tenants' own walls guard their pods.
 */
export function homeWall(settings: Settings, uploadStore: EgressRule[]): Spec {
  const { knativeNamespaces, allow } = settings.tenants.network;
  const otherNamespaces = [NO_TENANTS, { key: NAME_LABEL, operator: "NotIn", values: knativeNamespaces }];
  return {
    podSelector: KNATIVE_PODS,
    policyTypes: ["Egress"],
    egress: [
      ...outside(settings),
      ...DNS,
      { to: [{ namespaceSelector: { matchExpressions: otherNamespaces } }, { ipBlock: { cidr: LINK_LOCAL } }] },
      { to: EVERYWHERE.map((cidr) => ({ ipBlock: { cidr } })), ports: [{ protocol: "UDP" }, ...allBut(KNATIVE_PORTS)] },
      ...uploadStore,
      ...allowed(allow),
    ],
  };
}

function outside({ tenants }: Settings): EgressRule[] {
  const closed = [...new Set([...CLOSED_RANGES, ...tenants.network.closedRanges])];
  const to = EVERYWHERE.flatMap((cidr) => {
    const except = closed.filter((range) => range.includes(":") === cidr.includes(":"));
    return except.some((range) => range.endsWith("/0")) ? [] : [{ ipBlock: { cidr, except } }];
  });
  // Kubernetes would take an empty list for all addresses.
  return to.length > 0 ? [{ to }] : [];
}

function allBut(ports: number[]): NetworkPort[] {
  return [0, ...ports]
    .map((below, index) => ({ protocol: "TCP" as const, port: below + 1, endPort: (ports[index] ?? 65_536) - 1 }))
    .filter(({ port, endPort }) => port <= endPort);
}

export function allowed(peers: Peer[]): EgressRule[] {
  return peers.map((peer) => ({ to: [peerOf(peer)], ...portsOf(peer) }));
}

function peerOf({ cidr, namespace = "", podLabels }: Peer): NetworkPeer {
  if (cidr) return { ipBlock: { cidr } };
  return { namespaceSelector: named(namespace), ...(podLabels && { podSelector: { matchLabels: podLabels } }) };
}

function portsOf({ ports }: Peer): { ports?: NetworkPort[] } {
  if (!ports) return {};
  return {
    ports: ports.map((text) => ({ protocol: text.endsWith("/UDP") ? "UDP" : "TCP", port: Number.parseInt(text, 10) })),
  };
}
