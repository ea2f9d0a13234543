import type { ContainerPort, PodContainer, PodSpec } from "@flyte-apps/kube";
import { DNS_LABEL, QUEUE_PROXY } from "@flyte-apps/kube";
import type { Mistakes } from "./mistakes.ts";
import { allContainers, type Draft } from "./payload.ts";

export const DNS_LABEL_RULE = "must be at most 63 lower-case letters, digits and inner hyphens";
export const DEFAULT_PORT = 8080;
/** Knative's own sidecar listens on these. */
const RESERVED_PORTS = [8008, 8012, 8013, 8022, 9090, 9091];
const PORT_NAMES = ["http1", "h2c"];

const HOST = String.raw`(?:[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+(?::\d+)?|[a-zA-Z0-9-]+:\d+|\[[0-9a-fA-F:]+\](?::\d+)?)`;
const PATH_PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const IMAGE = new RegExp(
  String.raw`^(?:${HOST}/)?${PATH_PART}(?:/${PATH_PART})*(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`,
);
const MAX_IMAGE_LENGTH = 512;

export function checkContainers({ pod, fieldOf, mistakes }: Draft): void {
  const names = new Set<string>();
  for (const container of allContainers(pod)) {
    const { name, image } = container;
    const field = fieldOf(container);
    if (!image) mistakes.add(`${field}.image`, "is required");
    else if (image.length > MAX_IMAGE_LENGTH || !IMAGE.test(image)) {
      mistakes.add(
        `${field}.image`,
        "must be an image reference such as ghcr.io/team/app:1.2, its path in lower case",
        image,
      );
    }
    if (!name) continue;
    if (!DNS_LABEL.test(name)) mistakes.add(`${field}.name`, DNS_LABEL_RULE, name);
    if (name === QUEUE_PROXY) mistakes.add(`${field}.name`, "is reserved for Knative's own container", name);
    if (names.has(name)) mistakes.add(`${field}.name`, "is taken by another container", name);
    names.add(name);
  }
}

/** Leaves the pod with at most one port, which is how Knative knows where to send requests. */
export function settlePort({ pod, primary, fieldOf, mistakes }: Draft): void {
  let serving: PodContainer | undefined;
  for (const container of pod.containers) {
    const [first, ...others] = container.ports ?? [];
    if (!first) continue;
    const field = `${fieldOf(container)}.ports`;
    // Flyte's SDK adds the app's port to a pod template even if the template has it already.
    if (serving || others.some((port) => port.containerPort !== first.containerPort)) {
      mistakes.add(field, "Knative serves one port per app, across all its containers");
    }
    const port = Object.assign({}, ...others, first);
    checkServingPort(port, `${field}[0]`, mistakes);
    container.ports = [port];
    serving = container;
  }
  if (!serving && pod.containers.length > 1) primary.ports = [{ containerPort: DEFAULT_PORT }];
  for (const container of pod.initContainers ?? []) {
    for (const [index, port] of (container.ports ?? []).entries())
      checkPortNumber(port, `${fieldOf(container)}.ports[${index}]`, mistakes);
  }
}

/** Whether a container runs beside the one that gets the requests. The port must be settled by now. */
export function isSidecar(pod: PodSpec, container: PodContainer): boolean {
  return pod.containers.length > 1 && !container.ports?.length;
}

function checkPortNumber({ containerPort = 0 }: ContainerPort, field: string, mistakes: Mistakes): void {
  const got = String(containerPort);
  if (containerPort < 0 || containerPort > 65535) {
    mistakes.add(field, "must be a port from 1 to 65535", got);
  }
  if (RESERVED_PORTS.includes(containerPort)) mistakes.add(field, `Knative reserves ${RESERVED_PORTS.join(", ")}`, got);
}

function checkServingPort(port: ContainerPort, field: string, mistakes: Mistakes): void {
  const { name, protocol } = port;
  checkPortNumber(port, field, mistakes);
  if (protocol && protocol !== "TCP") mistakes.add(`${field}.protocol`, "can only be TCP", protocol);
  if (name && !PORT_NAMES.includes(name)) {
    mistakes.add(
      `${field}.name`,
      `must be empty, ${PORT_NAMES.join(" or ")}, as Knative reads it as the protocol`,
      name,
    );
  }
}
