import type { PodContainer } from "@flyte-apps/kube";
import { DNS_LABEL, QUEUE_PROXY } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import type { Draft } from "./payload.ts";

const DEFAULT_PORT = 8080;
/** Knative's own sidecar listens on these. */
const RESERVED_PORTS = [8008, 8012, 8013, 8022, 9090, 9091];
const PORT_NAMES = ["http1", "h2c"];

const HOST = String.raw`(?:[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+(?::\d+)?|[a-zA-Z0-9-]+:\d+|\[[0-9a-fA-F:]+\](?::\d+)?)`;
const PATH_PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const IMAGE = new RegExp(
  String.raw`^(?:${HOST}/)?${PATH_PART}(?:/${PATH_PART})*(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`,
);
const MAX_IMAGE_LENGTH = 512;

export function checkContainers({ pod, fieldOf }: Draft): void {
  const names = new Set<string>();
  for (const container of pod.containers) {
    const { name, image } = container;
    const field = fieldOf(container);
    if (!image) throw invalid(`${field}.image`, "is required");
    if (image.length > MAX_IMAGE_LENGTH || !IMAGE.test(image)) {
      throw invalid(
        `${field}.image`,
        "must be an image reference such as ghcr.io/team/app:1.2, its path in lower case",
        image,
      );
    }
    if (!name) continue;
    if (!DNS_LABEL.test(name))
      throw invalid(`${field}.name`, "must be at most 63 lower-case letters, digits and inner hyphens", name);
    if (name === QUEUE_PROXY) throw invalid(`${field}.name`, "is reserved for Knative's own container", name);
    if (names.has(name)) throw invalid(`${field}.name`, "is taken by another container", name);
    names.add(name);
  }
}

/** Leaves the pod with at most one port, which is how Knative knows where to send requests. */
export function settlePort({ pod, primary, fieldOf }: Draft): void {
  let serving: PodContainer | undefined;
  for (const container of pod.containers) {
    const [first, ...others] = container.ports ?? [];
    if (!first) continue;
    const field = `${fieldOf(container)}.ports`;
    // Flyte's SDK adds the app's port to a pod template even if the template has it already.
    if (serving || others.some((port) => port.containerPort !== first.containerPort)) {
      throw invalid(field, "Knative serves one port per app, across all its containers");
    }
    const port = Object.assign({}, ...others, first);
    checkPort(port, `${field}[0]`);
    container.ports = [port];
    serving = container;
  }
  if (!serving && pod.containers.length > 1) primary.ports = [{ containerPort: DEFAULT_PORT }];
}

function checkPort({ containerPort = 0, name }: { containerPort?: number; name?: string }, field: string): void {
  const got = String(containerPort);
  if (!Number.isInteger(containerPort) || containerPort < 0 || containerPort > 65535) {
    throw invalid(field, "must be a port from 1 to 65535", got);
  }
  if (RESERVED_PORTS.includes(containerPort))
    throw invalid(field, `Knative reserves ${RESERVED_PORTS.join(", ")}`, got);
  if (name && !PORT_NAMES.includes(name)) {
    throw invalid(
      `${field}.name`,
      `must be empty, ${PORT_NAMES.join(" or ")}, as Knative reads it as the protocol`,
      name,
    );
  }
}
