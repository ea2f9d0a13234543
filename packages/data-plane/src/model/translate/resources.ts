import type { StringMap } from "@flyte-apps/kube";
import { isLabelKey } from "@flyte-apps/kube";
import { sizeOf } from "@flyte-apps/kube/quantity";
import { GPUAccelerator_DeviceClass as DeviceClass, type Spec } from "@flyte-apps/shared/api";
import type { Mistakes } from "./mistakes.ts";
import { allContainers, type Draft } from "./payload.ts";
import { checkQuantity } from "./quantity.ts";

const DEVICE_RESOURCES: Record<number, string> = {
  [DeviceClass.NVIDIA_GPU]: "nvidia.com/gpu",
  [DeviceClass.GOOGLE_TPU]: "google.com/tpu",
  [DeviceClass.AMAZON_NEURON]: "aws.amazon.com/neuron",
  [DeviceClass.AMD_GPU]: "amd.com/gpu",
  [DeviceClass.HABANA_GAUDI]: "habana.ai/gaudi",
};
const STANDARD = /^(cpu|memory|ephemeral-storage|hugepages-\w+)$/;

/** Gives `gpu` its real name, and devices the equal request and limit that Kubernetes demands. */
export function translateResources({ pod, fieldOf, mistakes }: Draft, spec: Spec): void {
  for (const container of allContainers(pod)) {
    const { resources } = container;
    if (!resources) continue;
    const field = `${fieldOf(container)}.resources`;
    const requests = withRealNames(resources.requests, `${field}.requests`, spec, mistakes);
    const limits = withRealNames(resources.limits, `${field}.limits`, spec, mistakes);
    for (const name of new Set([...Object.keys(requests), ...Object.keys(limits)])) {
      const [request, limit] = [requests[name], limits[name]];
      const at = `${field}.requests[${name}]`;
      const excess = request && limit ? sizeOf(request) - sizeOf(limit) : 0;
      if (excess > 0) mistakes.add(at, `must not exceed the limit of ${limit}`, request);
      if (STANDARD.test(name)) continue;
      if (excess < 0) mistakes.add(at, `must equal the limit of ${limit}, as devices are not shared`, request);
      requests[name] = limits[name] = request ?? limit ?? "";
    }
    if (Object.keys(requests).length > 0) resources.requests = requests;
    if (Object.keys(limits).length > 0) resources.limits = limits;
  }
}

function withRealNames(amounts: StringMap = {}, field: string, spec: Spec, mistakes: Mistakes): StringMap {
  const deviceClass = spec.extendedResources?.gpuAccelerator?.deviceClass ?? DeviceClass.NVIDIA_GPU;
  const result: StringMap = {};
  for (const [given, amount] of Object.entries(amounts)) {
    const name = given === "gpu" ? DEVICE_RESOURCES[deviceClass] : given;
    if (name === undefined) {
      mistakes.add("spec.extended_resources.gpu_accelerator.device_class", "is unknown", String(deviceClass));
      continue;
    }
    const isDevice = name.includes("/") && isLabelKey(name);
    if (!isDevice && !STANDARD.test(name)) {
      mistakes.add(field, "may name only cpu, memory, ephemeral-storage, gpu or a vendor's device", given);
      continue;
    }
    const at = `${field}[${given}]`;
    checkQuantity(amount, at, mistakes);
    if (isDevice && !Number.isInteger(sizeOf(amount))) mistakes.add(at, "must be a whole number", amount);
    if (name in result && result[name] !== amount) mistakes.add(field, `gives ${name} two different amounts`);
    result[name] = amount;
  }
  return result;
}
