import type { PodContainer, PodSpec, Probe } from "@flyte-apps/kube";
import { PROBE_HANDLERS } from "@flyte-apps/kube/pod-schema";
import { DEFAULT_PORT, isSidecar } from "./containers.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Draft } from "./payload.ts";

const KINDS = ["startupProbe", "readinessProbe", "livenessProbe"] as const;
type Kind = (typeof KINDS)[number];

/** Checks the probes by Knative's rules, and gives those of the serving container a port that they can reach. */
export function settleProbes({ pod, fieldOf, mistakes }: Draft): void {
  for (const container of pod.initContainers ?? []) {
    for (const [kind] of probesOf(container)) {
      mistakes.add(`${fieldOf(container)}.${kind}`, "is not allowed in an init container");
    }
  }
  for (const container of pod.containers) {
    const serves = !isSidecar(pod, container);
    for (const [kind, probe] of probesOf(container)) {
      const field = `${fieldOf(container)}.${kind}`;
      const handlers = PROBE_HANDLERS.filter((handler) => probe[handler]).length;
      // Knative gives the serving container's readiness probe a TCP check if it has none.
      if (handlers > 1 || (handlers === 0 && !(serves && kind === "readinessProbe"))) {
        mistakes.add(field, `needs exactly one of ${PROBE_HANDLERS.join(", ")}`);
      }
      checkNumbers(kind, probe, field, mistakes);
      if (serves) aimAtServingPort(container, kind, probe, field, mistakes);
      else requirePort(probe, field, mistakes);
    }
  }
}

function probesOf(container: PodContainer): [Kind, Probe][] {
  return KINDS.flatMap((kind): [Kind, Probe][] => (container[kind] ? [[kind, container[kind]]] : []));
}

function checkNumbers(kind: Kind, probe: Probe, field: string, mistakes: Mistakes): void {
  if (kind !== "readinessProbe") {
    if ((probe.successThreshold ?? 1) > 1) mistakes.add(`${field}.successThreshold`, "can only be 1");
    return;
  }
  for (const name of ["failureThreshold", "timeoutSeconds"] as const) {
    if (probe[name] && !probe.periodSeconds) {
      mistakes.add(`${field}.${name}`, "needs periodSeconds, without which Knative probes at its own pace");
    }
  }
}

/** Knative renames the port in the pod, and fills in its number for some probes only. The others could never pass. */
function aimAtServingPort(container: PodContainer, kind: Kind, probe: Probe, field: string, mistakes: Mistakes): void {
  const { containerPort, name } = container.ports?.[0] ?? {};
  const portName = name || "http";
  for (const handler of ["httpGet", "tcpSocket", "grpc"] as const) {
    const action = probe[handler];
    if (!action) continue;
    const knativeFillsIn = kind === "readinessProbe" || (kind === "livenessProbe" && handler !== "grpc");
    if (action.port === portName || (!action.port && !knativeFillsIn)) action.port = containerPort || DEFAULT_PORT;
    if (action.port && typeof action.port === "string") {
      mistakes.add(`${field}.${handler}.port`, `must be a number, or ${portName} for the app's port`, action.port);
    }
  }
}

function requirePort(probe: Probe, field: string, mistakes: Mistakes): void {
  for (const handler of ["httpGet", "tcpSocket", "grpc"] as const) {
    if (probe[handler] && !probe[handler].port) mistakes.add(`${field}.${handler}.port`, "is required in a sidecar");
  }
}

/** The longest that a startup probe lets its container take, with Kubernetes' defaults for what it leaves out. */
export function startupSeconds({ containers }: PodSpec): number {
  const allowance = ({ initialDelaySeconds = 0, periodSeconds, failureThreshold }: Probe) =>
    initialDelaySeconds + (periodSeconds || 10) * (failureThreshold || 3);
  return containers.reduce((most, { startupProbe }) => Math.max(most, startupProbe ? allowance(startupProbe) : 0), 0);
}

/** Whether a probe speaks gRPC to the app's port, while Knative would send that port HTTP/1.1. */
export function servesGrpcOverHttp1(pod: PodSpec): boolean {
  return pod.containers.some((container) => {
    const { containerPort, name } = container.ports?.[0] ?? {};
    const port = containerPort || DEFAULT_PORT;
    const speaksGrpc = probesOf(container).some(([, { grpc }]) => grpc && (grpc.port || port) === port);
    return speaksGrpc && name !== "h2c" && !isSidecar(pod, container);
  });
}
