import { posix } from "node:path";
import type { Volume } from "@flyte-apps/kube";
import { DNS_LABEL } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import type { SharedMemory } from "@flyte-apps/shared/api";
import type { Draft } from "./payload.ts";
import { parseQuantity } from "./quantity.ts";

const RESERVED_PATHS = ["/", "/dev", "/dev/log"];

/** Adds a volume to the pod and mounts it in the primary container. `field` is what asked for it. */
export function mount(
  { pod, primary }: Draft,
  volume: Volume,
  where: { mountPath: string; subPath?: string; readOnly?: boolean },
  field: string,
): void {
  const clean = (path: string) => posix.resolve("/", path);
  if (pod.volumes?.some(({ name }) => name === volume.name)) {
    throw invalid(field, "needs a volume name that the pod uses already", volume.name);
  }
  if (primary.volumeMounts?.some(({ mountPath }) => clean(mountPath) === clean(where.mountPath))) {
    throw invalid(field, "needs a mount path that is taken already", where.mountPath);
  }
  pod.volumes = [...(pod.volumes ?? []), volume];
  primary.volumeMounts = [...(primary.volumeMounts ?? []), { name: volume.name, ...where }];
}

export function mountSharedMemory(draft: Draft, { mountName, mountPath, sizeLimit }: SharedMemory): void {
  const field = "spec.extended_resources.shared_memory";
  const name = mountName || "shared-memory";
  const path = mountPath || "/dev/shm";
  if (!DNS_LABEL.test(name)) {
    throw invalid(`${field}.mount_name`, "must be at most 63 lower-case letters, digits and inner hyphens", name);
  }
  if (!path.startsWith("/") || path.includes(":") || RESERVED_PATHS.includes(posix.resolve(path))) {
    throw invalid(
      `${field}.mount_path`,
      `must be an absolute path without ':', and not ${RESERVED_PATHS.join(", ")}`,
      path,
    );
  }
  if (sizeLimit) parseQuantity(sizeLimit, `${field}.size_limit`);
  mount(draft, { name, emptyDir: { medium: "Memory", ...(sizeLimit && { sizeLimit }) } }, { mountPath: path }, field);
}
