import type { StringMap } from "@flyte-apps/kube";

/** The node label values that Flyte's default configuration gives devices, so that apps land where its tasks do. */
const FLYTE_DEVICES = new Map([
  ...named("nvidia-", "A10", "A10G", "A100G", "B200", "GB200", "H100", "H200", "L4", "L4_VWS", "L40S", "RTX PRO 6000"),
  ...named("nvidia-tesla-", "A100", "K80", "M60", "P4", "P100", "T4", "V100"),
  ...named("aws-neuron-", "INF1", "INF2", "TRN1", "TRN1N", "TRN2", "TRN2U"),
  ...named("amd-", "MI100", "MI210", "MI250", "MI250X", "MI300A", "MI300X", "MI325X", "MI350X", "MI355X"),
  ["A100 80G", "nvidia-a100-80gb"],
  ["H100 80G", "nvidia-h100-80gb"],
  ["H100 MEGA 80G", "nvidia-h100-mega-80gb"],
  ["V5E", "tpu-v5-lite-podslice"],
  ["V5P", "tpu-v5p-slice"],
  ["V6E", "tpu-v6e-slice"],
  ["GAUDI1", "habana-gaudi-dl1"],
]);

function named(prefix: string, ...devices: string[]): [string, string][] {
  return devices.map((device) => [device, prefix + device.toLowerCase().replace(/[ _]/g, "-")]);
}

/** Flyte's SDK writes `Trn1` and `Gaudi1` where the table has capitals. A name in neither table is the value itself. */
export function nodeLabelOf(device: string, operatorNames: StringMap): string {
  return (
    (Object.hasOwn(operatorNames, device) && operatorNames[device]) || FLYTE_DEVICES.get(device.toUpperCase()) || device
  );
}
