import { isIP } from "node:net";
import { DNS_LABEL, DNS_SUBDOMAIN, isLabelKey, LABEL_VALUE } from "@flyte-apps/kube/names";
import { flag, listOf, matching, neverEmpty, section, text } from "@flyte-apps/server/config";
import { z } from "zod";

const namespace = matching(DNS_LABEL, "a Kubernetes namespace's name");
const objectName = matching(DNS_SUBDOMAIN, "a Kubernetes object's name");
const labelValue = matching(LABEL_VALUE, "a Kubernetes label value");

const range = text.refine((value) => {
  const [, address = "", bits] = /^([\da-f.:]+)\/(0|[1-9]\d*)$/i.exec(value) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}, "must be a range of addresses such as 10.20.0.0/16");

const PORT_RULE = "must be a port such as 5432 or 8125/UDP";
const port = z
  .string(PORT_RULE)
  .refine((value) => /^[1-9]\d*(\/(TCP|UDP))?$/.test(value) && Number.parseInt(value, 10) <= 65_535, PORT_RULE);

const peer = section({
  namespace: namespace.optional(),
  podLabels: z
    .record(text.refine(isLabelKey, "must be a Kubernetes label key"), labelValue, "must be a map")
    .optional(),
  cidr: range.optional(),
  // Kubernetes would take an empty list for all ports.
  ports: listOf(port).min(1, "must name a port, or be left out to allow all").optional(),
}).refine(
  ({ namespace, podLabels, cidr }) => (cidr ? !namespace && !podLabels : namespace !== undefined),
  "must have either a cidr, or a namespace with or without podLabels",
);

/** Pods or addresses that the operator lets through a tenant's walls. */
export type Peer = z.output<typeof peer>;

const openings = { allow: neverEmpty(listOf(peer).default([])), allowFrom: neverEmpty(listOf(peer).default([])) };

/** The keys under `network` of one tenant. They add to those of all tenants. */
export const ownNetworkKeys = section(openings);

/** The keys under `internalApps.tenants.network`. */
export const networkKeys = section({
  enabled: neverEmpty(flag.default(true)),
  closedRanges: neverEmpty(listOf(range).default([])),
  knativeNamespaces: listOf(namespace).min(1, "must name a namespace").default(["knative-serving", "kourier-system"]),
  wallOldApps: neverEmpty(flag.default(true)),
  ...openings,
});

/** The keys under `internalApps.tenants.release`: the Helm release that this data plane belongs to. */
export const releaseKeys = section({
  name: labelValue,
  namespace,
  serviceAccount: objectName,
  /** Holds the data plane's rights in a tenant's namespace. */
  clusterRole: objectName,
});
