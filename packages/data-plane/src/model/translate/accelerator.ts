import type { NodeRequirement } from "@flyte-apps/kube";
import { LABEL_VALUE } from "@flyte-apps/kube";
import { GPUAccelerator_DeviceClass as DeviceClass, type GPUAccelerator } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { nodeLabelOf } from "./device-names.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Draft } from "./payload.ts";

const FIELD = "spec.extended_resources.gpu_accelerator";

/** Sends the pod to nodes that carry the named device and partition, and lets it past their taints. */
export function placeOnAccelerator(
  { pod, mistakes }: Draft,
  accelerator: GPUAccelerator,
  settings: Settings["accelerators"],
): void {
  const requirements = nodeRequirements(accelerator, settings, mistakes);
  if (requirements.length === 0) return;
  pod.affinity ??= {};
  pod.affinity.nodeAffinity ??= {};
  const { nodeAffinity } = pod.affinity;
  const terms = nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  // A node need match only one term, so each must demand the device.
  nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution = {
    nodeSelectorTerms: (terms?.length ? terms : [{}]).map((term) => ({
      ...term,
      matchExpressions: [...(term.matchExpressions ?? []), ...requirements],
    })),
  };
  for (const { key, values: [value] = [] } of requirements) {
    if (value) pod.tolerations = [...(pod.tolerations ?? []), { key, operator: "Equal", value, effect: "NoSchedule" }];
  }
}

function nodeRequirements(
  accelerator: GPUAccelerator,
  settings: Settings["accelerators"],
  mistakes: Mistakes,
): NodeRequirement[] {
  const { device, partitionSizeValue: partition } = accelerator;
  const isTpu = accelerator.deviceClass === DeviceClass.GOOGLE_TPU;
  const deviceKey = isTpu ? settings.tpuDeviceLabel : settings.deviceLabel;
  const partitionKey = isTpu ? settings.tpuPartitionLabel : settings.partitionLabel;
  const requirements: NodeRequirement[] = [];
  if (device) {
    const name = nodeLabelOf(device, settings.deviceNames);
    if (!LABEL_VALUE.test(name)) {
      mistakes.add(
        `${FIELD}.device`,
        "must be a node label's value, or be in internalApps.accelerators.deviceNames",
        device,
      );
    }
    requirements.push({ key: deviceKey, operator: "In", values: [name] });
  }
  if (partition.case === "partitionSize" && partition.value) {
    if (!LABEL_VALUE.test(partition.value)) {
      mistakes.add(`${FIELD}.partition_size`, "must be a node label's value", partition.value);
    }
    requirements.push({ key: partitionKey, operator: "In", values: [partition.value] });
  }
  if (partition.case === "unpartitioned" && partition.value) {
    requirements.push({ key: partitionKey, operator: "DoesNotExist" });
  }
  return requirements;
}
