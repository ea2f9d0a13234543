import { posix } from "node:path";
import type { PodContainer, Volume } from "@flyte-apps/kube";
import { DNS_LABEL } from "@flyte-apps/kube";
import type { SharedMemory } from "@flyte-apps/shared/api";
import { DNS_LABEL_RULE } from "./containers.ts";
import { allContainers, type Draft } from "./payload.ts";
import { POD_SPEC_FIELD } from "./pod-spec.ts";
import { checkQuantity } from "./quantity.ts";

const RESERVED_PATHS = ["/", "/dev", "/dev/log"];
const MOUNT_PATH_RULE = `must be an absolute path other than ${RESERVED_PATHS.join(", ")}`;

const clean = (path: string) => posix.resolve("/", path);
const isMountPath = (path: string) => path.startsWith("/") && !RESERVED_PATHS.includes(clean(path));

/** Mounts a new volume in the primary container, and returns whether it could. `field` is what asked for it. */
export function mount(
  { pod, primary, mistakes }: Draft,
  volume: Volume,
  where: { mountPath: string; subPath?: string; readOnly?: boolean },
  field: string,
): boolean {
  if (pod.volumes?.some(({ name }) => name === volume.name)) {
    mistakes.add(field, "needs a volume name that the pod uses already", volume.name);
    return false;
  }
  if (primary.volumeMounts?.some(({ mountPath }) => clean(mountPath) === clean(where.mountPath))) {
    mistakes.add(field, "needs a mount path that is taken already", where.mountPath);
    return false;
  }
  pod.volumes = [...(pod.volumes ?? []), volume];
  primary.volumeMounts = [...(primary.volumeMounts ?? []), { name: volume.name, ...where }];
  return true;
}

export function mountSharedMemory(draft: Draft, { mountName, mountPath, sizeLimit }: SharedMemory): void {
  const { mistakes } = draft;
  const field = "spec.extended_resources.shared_memory";
  const name = mountName || "shared-memory";
  const path = mountPath || "/dev/shm";
  const before = mistakes.count;
  if (!DNS_LABEL.test(name)) mistakes.add(`${field}.mount_name`, DNS_LABEL_RULE, name);
  if (!isMountPath(path) || path.includes(":")) {
    mistakes.add(
      `${field}.mount_path`,
      `must be an absolute path without ':', and not ${RESERVED_PATHS.join(", ")}`,
      path,
    );
  }
  if (sizeLimit) checkQuantity(sizeLimit, `${field}.size_limit`, mistakes);
  // A faulty volume would be reported again as one of the pod's.
  if (mistakes.count > before) return;
  mount(draft, { name, emptyDir: { medium: "Memory", ...(sizeLimit && { sizeLimit }) } }, { mountPath: path }, field);
}

/** Checks volumes and mounts. Ours must be in the draft by now, since a pod's own containers may mount them too. */
export function checkVolumes(draft: Draft): void {
  const { pod, mistakes } = draft;
  const mounted = new Set(allContainers(pod).flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)));
  const volumes = new Map<string, Volume>();
  for (const [index, volume] of (pod.volumes ?? []).entries()) {
    const { name, emptyDir } = volume;
    const field = `${POD_SPEC_FIELD}.volumes[${index}]`;
    if (!DNS_LABEL.test(name)) mistakes.add(`${field}.name`, DNS_LABEL_RULE, name);
    if (volumes.has(name)) mistakes.add(`${field}.name`, "is taken by another volume", name);
    if (!mounted.has(name)) mistakes.add(`${field}.name`, "is mounted by no container, which Knative refuses", name);
    if (emptyDir?.sizeLimit !== undefined) checkQuantity(emptyDir.sizeLimit, `${field}.emptyDir.sizeLimit`, mistakes);
    volumes.set(name, volume);
  }
  for (const container of pod.containers) checkMounts(draft, container, volumes, false);
  for (const container of pod.initContainers ?? []) checkMounts(draft, container, volumes, true);
}

function checkMounts(draft: Draft, container: PodContainer, volumes: Map<string, Volume>, isInit: boolean): void {
  const { fieldOf, mistakes } = draft;
  const paths = new Set<string>();
  for (const [index, { name, mountPath, subPath, readOnly }] of (container.volumeMounts ?? []).entries()) {
    const field = `${fieldOf(container)}.volumeMounts[${index}]`;
    const volume = volumes.get(name);
    if (!volume) mistakes.add(`${field}.name`, "names no volume of the pod", name);
    if (!isMountPath(mountPath)) mistakes.add(`${field}.mountPath`, MOUNT_PATH_RULE, mountPath);
    if (paths.has(clean(mountPath))) mistakes.add(`${field}.mountPath`, "is taken by another mount", mountPath);
    if (subPath && /^\/|(^|\/)\.\.(\/|$)/.test(subPath))
      mistakes.add(`${field}.subPath`, "must stay inside the volume", subPath);
    paths.add(clean(mountPath));
    if (!volume || readOnly) continue;
    if (volume.persistentVolumeClaim?.readOnly) mistakes.add(`${field}.readOnly`, "must be true, as the claim's is");
    // Knative makes such a mount read-only by itself, except in an init container.
    if (isInit && !volume.emptyDir && !volume.persistentVolumeClaim && !volume.ephemeral) {
      mistakes.add(`${field}.readOnly`, "must be true, as Knative lets nothing write to this kind of volume");
    }
  }
}
