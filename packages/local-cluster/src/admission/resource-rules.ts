import type { PodSpec } from "@flyte-apps/kube";

const QUANTITY = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
const CONTAINER_RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

/** Why Knative cannot even read the spec's resources, if it cannot. */
export function quantityProblem({ containers }: PodSpec): string | undefined {
  const amounts = containers.flatMap(({ resources }) =>
    [resources?.limits, resources?.requests].flatMap((list) => Object.values(list ?? {})),
  );
  if (amounts.every((amount) => QUANTITY.test(amount))) return undefined;
  return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
}

/** What the API server has against the resources of a pod made from the spec, if anything. */
export function resourceNameProblem({ containers }: PodSpec): string | undefined {
  const problems = containers.flatMap(({ resources: { limits = {}, requests = {} } = {} }, i) =>
    // A limit is also a request, unless one is given.
    Object.entries({ limits, requests: { ...limits, ...requests } }).flatMap(([list, amounts]) =>
      Object.keys(amounts).flatMap((name) =>
        rulesBrokenBy(name).map(
          (rule) => `spec.containers[${i}].resources.${list}[${name}]: Invalid value: "${name}": ${rule}`,
        ),
      ),
    ),
  );
  return problems.length > 1 ? `[${problems.join(", ")}]` : problems[0];
}

function rulesBrokenBy(name: string): string[] {
  if (CONTAINER_RESOURCE.test(name)) return [];
  const notForContainers = "must be a standard resource for containers";
  return name === "storage"
    ? [notForContainers]
    : ["must be a standard resource type or fully qualified", notForContainers];
}
