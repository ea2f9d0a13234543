import type { StringMap } from "@flyte-apps/kube";
import { sizeOf } from "@flyte-apps/kube/quantity";
import type { Settings } from "../../config.ts";
import { settingsOfTenant, type Tenant } from "../tenancy.ts";
import { GPU_RESOURCES, type Size } from "./size.ts";

/** Kubernetes refuses a pod if one of its containers requests none of a resource that has a quota. */
const FALLBACK_REQUESTS = { cpu: "100m", memory: "128Mi" };

/** A resource that is left out has no limit. */
export type Limits = Partial<Size & { apps: number }>;

export function limitsOf(tenant: Tenant, settings: Settings): Limits {
  const { cpu, memory, gpus, apps } = settingsOfTenant(tenant, settings).quota;
  return {
    milliCpu: cpu === undefined ? undefined : Math.round(sizeOf(cpu) * 1000),
    memory: memory === undefined ? undefined : Math.round(sizeOf(memory)),
    gpus,
    apps,
  };
}

/**
 * The `spec.hard` of a tenant's ResourceQuota. Kubernetes cannot add up different kinds of GPU, so each gets the whole
 * limit. The number of apps is left to `AppLimit`, which also sees those outside the namespace.
 */
export function hardLimitsOf(tenant: Tenant, settings: Settings): StringMap {
  const { cpu, memory, gpus } = settingsOfTenant(tenant, settings).quota;
  const hard: StringMap = {};
  if (cpu !== undefined) hard["requests.cpu"] = cpu;
  if (memory !== undefined) hard["requests.memory"] = memory;
  if (gpus !== undefined) for (const name of GPU_RESOURCES) hard[`requests.${name}`] = String(gpus);
  return hard;
}

/** The `defaultRequest` of a tenant's LimitRange: what a container gets that names neither a request nor a limit. */
export function defaultRequestsOf(tenant: Tenant, settings: Settings): StringMap {
  const { quota, defaultRequests } = settingsOfTenant(tenant, settings);
  const requests: StringMap = {};
  for (const name of ["cpu", "memory"] as const) {
    const amount = defaultRequests[name] ?? (quota[name] === undefined ? undefined : FALLBACK_REQUESTS[name]);
    if (amount !== undefined) requests[name] = amount;
  }
  return requests;
}
