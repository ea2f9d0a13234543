import { isRecord, quote } from "@flyte-apps/shared";
import type { Settings } from "../../config.ts";
import { FLYTE_APPS_KEYS } from "../stored/names.ts";
import { settingsOfTenant, type Tenant } from "../tenancy.ts";
import { allContainers, type Draft } from "./payload.ts";
import { POD_SPEC_FIELD } from "./pod-spec.ts";

const HOST_FIELDS = ["hostNetwork", "hostPID", "hostIPC"];
const OUR_KEY = /^([^/]+\.)?flyte\.org\//;
/** By these a network plug-in gives a pod a second interface, or an address of its choice. Pod Security allows them. */
const NETWORK_KEY =
  /^([^/]+\.)?(cni\.cncf\.io|multus-cni\.io|projectcalico\.org|cilium\.io|ovn\.org|ovn\.kubernetes\.io|antrea\.io|spidernet\.io)\/|^io\.cilium/;
const NEEDS_PRIVILEGE =
  "would take the pod out of its tenant's walls; it needs podSecurity: privileged from the operator";

/**
 * Holds a pod in a tenant's namespace to that tenant's network and identity. Pod Security refuses some of this too, but
 * only once a pod is made, and the operator's own namespace may not enforce it.
 */
export function keepInsideWall(draft: Draft, tenant: Tenant, settings: Settings): void {
  const own = settingsOfTenant(tenant, settings);
  refuseKeys(draft, OUR_KEY, "the key is reserved for flyte-apps");
  const account = draft.pod.serviceAccountName;
  // Only the operator can have made any other account, and may have meant its token to be used.
  if (!own.isMapped && (account === own.serviceAccount || account === "default"))
    withholdToken(draft, own.serviceAccount);
  if (own.podSecurity === "privileged") return;
  refuseKeys(draft, NETWORK_KEY, NEEDS_PRIVILEGE);
  refuseHost(draft);
  // The restricted level admits only pods that drop every capability.
  if (own.podSecurity === "baseline") dropRawSockets(draft);
}

function refuseKeys(draft: Draft, pattern: RegExp, problem: string): void {
  for (const kind of ["labels", "annotations"] as const) {
    for (const key of Object.keys(draft[kind]))
      if (pattern.test(key) && key !== FLYTE_APPS_KEYS.secrets)
        draft.mistakes.add(`spec.pod.metadata.${kind}[${quote(key)}]`, problem);
  }
}

function refuseHost({ pod, mistakes }: Draft): void {
  for (const field of HOST_FIELDS) if (pod[field]) mistakes.add(`${POD_SPEC_FIELD}.${field}`, NEEDS_PRIVILEGE);
  for (const [index, { hostPath }] of (pod.volumes ?? []).entries())
    if (hostPath) mistakes.add(`${POD_SPEC_FIELD}.volumes[${index}].hostPath`, NEEDS_PRIVILEGE);
}

function withholdToken({ pod, mistakes }: Draft, tenantsAccount: string): void {
  const problem = "a tenant's own service account gives no token; name an account that the operator has made";
  if (pod.automountServiceAccountToken) mistakes.add(`${POD_SPEC_FIELD}.automountServiceAccountToken`, problem);
  // The tenant's account says this itself. Kubernetes' `default` does not.
  if (pod.serviceAccountName !== tenantsAccount) pod.automountServiceAccountToken = false;
  for (const [index, { projected }] of (pod.volumes ?? []).entries()) {
    const sources = isRecord(projected) && Array.isArray(projected.sources) ? projected.sources : [];
    if (sources.some((source) => isRecord(source) && source.serviceAccountToken))
      mistakes.add(`${POD_SPEC_FIELD}.volumes[${index}].projected`, problem);
  }
}

/** With raw sockets a pod can send from another's address, and the gateway knows a calling app by its address. */
function dropRawSockets(draft: Draft): void {
  for (const container of allContainers(draft.pod)) {
    const { capabilities = {} } = container.securityContext ?? {};
    const { add = [], drop = [] } = capabilities;
    if (add.some((name) => /^(CAP_)?(NET_RAW|NET_ADMIN|ALL)$/i.test(name)))
      draft.mistakes.add(`${draft.fieldOf(container)}.securityContext.capabilities.add`, NEEDS_PRIVILEGE);
    if (drop.includes("ALL") || drop.includes("NET_RAW")) continue;
    container.securityContext = {
      ...container.securityContext,
      capabilities: { ...capabilities, drop: [...drop, "NET_RAW"] },
    };
  }
}
