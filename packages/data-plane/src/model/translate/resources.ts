import type { PodContainer, StringMap } from "@flyte-apps/kube";
import { isLabelKey } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import { GPUAccelerator_DeviceClass as DeviceClass, type Spec } from "@flyte-apps/shared/api";
import { parseQuantity } from "./quantity.ts";

const DEVICE_RESOURCES: Record<number, string> = {
  [DeviceClass.NVIDIA_GPU]: "nvidia.com/gpu",
  [DeviceClass.GOOGLE_TPU]: "google.com/tpu",
  [DeviceClass.AMAZON_NEURON]: "aws.amazon.com/neuron",
  [DeviceClass.AMD_GPU]: "amd.com/gpu",
  [DeviceClass.HABANA_GAUDI]: "habana.ai/gaudi",
};
const STANDARD = /^(cpu|memory|ephemeral-storage|hugepages-\w+)$/;

/** Gives `gpu` its real name, and devices the equal request and limit that Kubernetes demands. */
export function translateResources(container: PodContainer, field: string, spec: Spec): void {
  if (!container.resources) return;
  const requests = withRealNames(container.resources.requests, `${field}.resources.requests`, spec);
  const limits = withRealNames(container.resources.limits, `${field}.resources.limits`, spec);
  for (const name of new Set([...Object.keys(requests), ...Object.keys(limits)])) {
    const [request, limit] = [requests[name], limits[name]];
    const at = `${field}.resources.requests[${name}]`;
    const excess = request && limit ? parseQuantity(request, at) - parseQuantity(limit, at) : 0;
    if (excess > 0) throw invalid(at, `must not exceed the limit of ${limit}`, request);
    if (STANDARD.test(name)) continue;
    if (excess < 0) throw invalid(at, `must equal the limit of ${limit}, as devices are not shared`, request);
    requests[name] = limits[name] = request ?? limit ?? "";
  }
  if (Object.keys(requests).length > 0) container.resources.requests = requests;
  if (Object.keys(limits).length > 0) container.resources.limits = limits;
}

function withRealNames(amounts: StringMap = {}, field: string, spec: Spec): StringMap {
  const result: StringMap = {};
  for (const [given, amount] of Object.entries(amounts)) {
    const name = given === "gpu" ? deviceResource(spec) : given;
    const isDevice = name.includes("/") && isLabelKey(name);
    if (!isDevice && !STANDARD.test(name)) {
      throw invalid(field, "may name only cpu, memory, ephemeral-storage, gpu or a vendor's device", given);
    }
    const size = parseQuantity(amount, `${field}[${given}]`);
    if (isDevice && !Number.isInteger(size)) throw invalid(`${field}[${given}]`, "must be a whole number", amount);
    if (name in result && result[name] !== amount) throw invalid(field, `gives ${name} two different amounts`);
    result[name] = amount;
  }
  return result;
}

function deviceResource(spec: Spec): string {
  const deviceClass = spec.extendedResources?.gpuAccelerator?.deviceClass ?? DeviceClass.NVIDIA_GPU;
  const name = DEVICE_RESOURCES[deviceClass];
  if (!name) throw invalid("spec.extended_resources.gpu_accelerator.device_class", "is unknown", String(deviceClass));
  return name;
}
