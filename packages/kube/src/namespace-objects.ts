import type { KubeObject, StringMap } from "./objects.ts";

// The parts that we use of the objects which set a namespace up.

export interface Namespace extends KubeObject {
  status?: { phase?: string };
}

export interface ServiceAccount extends KubeObject {
  automountServiceAccountToken?: boolean;
}

export interface RoleBinding extends KubeObject {
  roleRef: { apiGroup: string; kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[];
}

export interface LabelSelector {
  matchLabels?: StringMap;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface NetworkPeer {
  ipBlock?: { cidr: string; except?: string[] };
  namespaceSelector?: LabelSelector;
  podSelector?: LabelSelector;
}

export interface NetworkPort {
  protocol?: "TCP" | "UDP";
  port?: number | string;
  endPort?: number;
}

export interface NetworkPolicy extends KubeObject {
  spec: {
    podSelector: LabelSelector;
    policyTypes: ("Ingress" | "Egress")[];
    ingress?: { from?: NetworkPeer[]; ports?: NetworkPort[] }[];
    egress?: { to?: NetworkPeer[]; ports?: NetworkPort[] }[];
  };
}

export interface ResourceQuota extends KubeObject {
  spec: { hard?: StringMap };
  status?: { hard?: StringMap; used?: StringMap };
}

export interface LimitRange extends KubeObject {
  spec: { limits: { type: string; default?: StringMap; defaultRequest?: StringMap }[] };
}

/** Kubernetes' own Service, as opposed to Knative's. */
export interface CoreService extends KubeObject {
  spec: {
    type?: string;
    externalName?: string;
    clusterIP?: string;
    selector?: StringMap;
    ports?: { port: number; protocol?: string; targetPort?: number | string }[];
  };
}

export interface Lease extends KubeObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number };
}
