/** The resources that a tenant can have a quota on, by their names in the API. */
export const RESOURCE_LABELS = { cpu: "CPU", memory: "Memory", gpus: "GPUs", apps: "Apps" };
export type QuotaResource = keyof typeof RESOURCE_LABELS;

const BYTE_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi"];

/** Cores to the thousandth, and bytes in the largest of Kubernetes' units that leaves at least 1. */
export function formatAmount(resource: string, amount: number): string {
  const power = resource === "memory" ? BYTE_UNITS.findLastIndex((_, power) => amount >= 1024 ** power) : 0;
  return power > 0 ? `${rounded(amount / 1024 ** power)}${BYTE_UNITS[power]}` : rounded(amount);
}

function rounded(amount: number): string {
  return String(Number(amount.toFixed(3)));
}
