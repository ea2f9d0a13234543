import { DNS_LABEL, DNS_SUBDOMAIN, isLabelKey, LABEL_VALUE } from "@flyte-apps/kube/names";
import { sizeOf } from "@flyte-apps/kube/quantity";
import { flag, integer, listOf, matching, neverEmpty, oneOf, section, text } from "@flyte-apps/server/config";
import { z } from "zod";
import { networkKeys, ownNetworkKeys, releaseKeys } from "./tenant-network-config.ts";

const key = text.refine(isLabelKey, "must be a Kubernetes label key");
const annotations = z.record(key, text, "must be a map");
const namespace = matching(DNS_LABEL, "a Kubernetes namespace's name");
const quantity = text.refine((value) => !Number.isNaN(sizeOf(value)), "must be a quantity such as 8, 500m or 32Gi");
const count = integer(0, 1_000_000);

/** What can be set for all tenants, and again for one. */
const shape = {
  podSecurity: oneOf("privileged", "baseline", "restricted").optional(),
  labels: z.record(key, matching(LABEL_VALUE, "a Kubernetes label value"), "must be a map").optional(),
  annotations: annotations.optional(),
  serviceAccountAnnotations: annotations.optional(),
  quota: neverEmpty(
    section({
      cpu: quantity.optional(),
      memory: quantity.optional(),
      gpus: count.optional(),
      apps: count.optional(),
    }).optional(),
  ),
  bucketAccess: neverEmpty(oneOf("proxy", "identity").optional()),
  defaultRequests: section({ cpu: quantity.optional(), memory: quantity.optional() }).optional(),
};

const override = section({
  ...shape,
  namespace: namespace.optional(),
  network: ownNetworkKeys.optional(),
  previousNamespaces: listOf(namespace).optional(),
  serviceAccount: matching(DNS_SUBDOMAIN, "a service account's name").optional(),
});

const tenantKey = matching(/^[a-z0-9-]+\/[a-z0-9-]+$/i, "a project and a domain, as in team/prod");

/** The keys under `internalApps.tenants`. */
export const tenantKeys = section({
  enabled: neverEmpty(flag.default(true)),
  ...shape,
  network: networkKeys.prefault({}),
  release: releaseKeys.optional(),
  overrides: z
    .record(tenantKey, override, "must be a map from project/domain to that tenant's settings")
    .superRefine((overrides, context) => {
      const holders = new Map<string, string>();
      for (const [tenant, { namespace }] of Object.entries(overrides)) {
        const holder = namespace && holders.get(namespace);
        if (holder)
          context.addIssue({ code: "custom", path: [tenant, "namespace"], message: `is ${holder}'s already` });
        if (namespace) holders.set(namespace, tenant);
      }
    })
    .default({}),
});
