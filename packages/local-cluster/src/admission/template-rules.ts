import { KNATIVE, type PodSpec, QUEUE_PROXY, type StringMap } from "@flyte-apps/kube";
import { parseDuration } from "@flyte-apps/shared";
import { gatedFields, POD_SPEC } from "./pod-fields.ts";

const MAX_TIMEOUT_SECONDS = 600;
const RESERVED_ENV = ["PORT", "K_SERVICE", "K_CONFIGURATION", "K_REVISION"];
const RESERVED_PORTS = [8008, 8012, 8013, 8022, 9090, 9091];
const LEAST_SECONDS = { [KNATIVE.window]: 6, [KNATIVE.scaleDownDelay]: 0, [KNATIVE.podRetention]: 0 };

export function* podSpecProblems(spec: PodSpec): Generator<string> {
  const { containers, timeoutSeconds = 0 } = spec;
  const gated = gatedFields(spec);
  if (gated.length > 0) yield `must not set the field(s): ${gated.join(", ")}`;
  if (timeoutSeconds < 0 || timeoutSeconds > MAX_TIMEOUT_SECONDS) {
    yield `expected 0 <= ${timeoutSeconds} <= ${MAX_TIMEOUT_SECONDS}: ${POD_SPEC}.timeoutSeconds`;
  }
  const portCount = containers.flatMap(({ ports = [] }) => ports).length;
  if (portCount > 1) yield `more than one container port is set: ${POD_SPEC}.containers[*].ports`;
  if (portCount === 0 && containers.length > 1) yield `missing field(s): ${POD_SPEC}.containers[*].ports`;
  for (const [i, { name, image, env = [], ports = [] }] of containers.entries()) {
    const path = `${POD_SPEC}.containers[${i}]`;
    if (!image) yield `missing field(s): ${path}.image`;
    if (name === QUEUE_PROXY) yield `"${name}" is a reserved container name: ${path}.name`;
    for (const [j, variable] of env.entries()) {
      if (!variable.name) yield `missing field(s): ${path}.env[${j}].name`;
      if (RESERVED_ENV.includes(variable.name)) {
        yield `"${variable.name}" is a reserved environment variable: ${path}.env[${j}].name`;
      }
    }
    for (const { name: protocol, containerPort: port = 0 } of ports) {
      if (protocol && protocol !== "h2c" && protocol !== "http1")
        yield `Port name ${protocol} is not allowed: ${path}.ports`;
      if (RESERVED_PORTS.includes(port)) yield `invalid value: ${port} is a reserved port: ${path}.ports.containerPort`;
      if (port < 0 || port > 65535) yield `expected 0 <= ${port} <= 65535: ${path}.ports.containerPort`;
    }
  }
}

export function* scalingProblems(annotations: StringMap, allowZeroInitialScale: boolean): Generator<string> {
  const path = (key: string) => `spec.template.metadata.annotations.${key}`;
  for (const key of [KNATIVE.minScale, KNATIVE.maxScale, KNATIVE.initialScale]) {
    if (!/^\d+$/.test(annotations[key] ?? "0")) yield `invalid value: ${annotations[key]}: ${path(key)}`;
  }
  if (annotations[KNATIVE.initialScale] === "0" && !allowZeroInitialScale) {
    yield `invalid value: 0: ${path(KNATIVE.initialScale)}=0 not allowed by cluster`;
  }
  const [min, max] = [Number(annotations[KNATIVE.minScale]), Number(annotations[KNATIVE.maxScale])];
  if (max > 0 && max < min) {
    yield `max-scale=${max} is less than min-scale=${min}: ${path(KNATIVE.maxScale)}, ${path(KNATIVE.minScale)}`;
  }
  for (const [key, least] of Object.entries(LEAST_SECONDS)) {
    const text = annotations[key];
    if (text === undefined) continue;
    const ms = parseDuration(text);
    if (ms === undefined) yield `invalid value: ${text}: ${path(key)}`;
    else if (ms < least * 1000 || ms > 3_600_000) yield `expected ${least}s <= ${text} <= 1h0m0s: ${path(key)}`;
  }
}
