import { KNATIVE, type LimitRange, type Pod, type PodContainer, type ResourceQuota } from "@flyte-apps/kube";

/** What a namespace holds that bears on a new pod. */
interface Surroundings {
  quotas: ResourceQuota[];
  limitRanges: LimitRange[];
  pods: Pod[];
}

const PREFIX = "requests.";
const DECIMAL_FACTORS: Record<string, number> = { n: 1e-9, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 };
/** Pods here run without Knative's sidecar. It is counted all the same, so that as much fits as on a cluster. */
const SIDECAR: PodContainer = { resources: { requests: { cpu: "25m" } } };

/** Why a ResourceQuota on requests has no room for the pod, in Kubernetes' words. */
export function quotaProblem(pod: Pod, { quotas, limitRanges, pods }: Surroundings): string | undefined {
  const ranges = limitRanges.flatMap(({ spec }) => spec.limits).filter(({ type }) => type === "Container");
  const requestOf = ({ metadata, spec }: Pod, resource: string) => {
    const fallback = ranges.map(({ defaultRequest }) => defaultRequest?.[resource]).find(Boolean) ?? "0";
    const containers = [...(spec?.containers ?? []), ...(metadata.labels?.[KNATIVE.revision] ? [SIDECAR] : [])];
    return total(
      containers.map(({ resources }) =>
        thousandthsIn(resources?.requests?.[resource] ?? resources?.limits?.[resource] ?? fallback),
      ),
    );
  };
  const counted = pods.filter(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed");
  for (const { metadata, spec } of quotas) {
    for (const [key, limit] of Object.entries(spec.hard ?? {}).filter(([key]) => key.startsWith(PREFIX))) {
      const resource = key.slice(PREFIX.length);
      const requested = requestOf(pod, resource);
      const used = total(counted.map((other) => requestOf(other, resource)));
      if (requested === 0 || used + requested <= thousandthsIn(limit)) continue;
      const amounts = `requested: ${key}=${written(requested)}, used: ${key}=${written(used)}, limited: ${key}=${limit}`;
      return `exceeded quota: ${metadata.name}, ${amounts}`;
    }
  }
  return undefined;
}

function total(amounts: number[]): number {
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

function thousandthsIn(quantity: string): number {
  const [, amount, suffix = ""] = /^(.*?)([KMGTP]i|[numkMGTP])?$/.exec(quantity) ?? [];
  const factor = suffix.endsWith("i") ? 1024 ** ("KMGTP".indexOf(suffix.charAt(0)) + 1) : DECIMAL_FACTORS[suffix];
  return Math.round(Number(amount) * (factor ?? 1) * 1000);
}

function written(thousandths: number): string {
  if (thousandths % 1000 !== 0) return `${thousandths}m`;
  const whole = thousandths / 1000;
  return whole > 0 && whole % 2 ** 20 === 0 ? `${whole / 2 ** 20}Mi` : String(whole);
}
