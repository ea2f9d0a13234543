import { type PodContainer, type PodSpec, QUEUE_PROXY, servingContainerOf } from "@flyte-apps/kube";
import { POD_SPEC } from "./feature-flags.ts";
import { type FieldProblem, invalidValue, missingField, outOfBounds } from "./field-problem.ts";

const MAXIMA = { timeoutSeconds: 600, containerConcurrency: 1000 };
const RESERVED_ENV = ["K_SERVICE", "K_CONFIGURATION", "K_REVISION"];
const RESERVED_PORTS = [8008, 8012, 8013, 8022, 9090, 9091];

/** What stock Knative refuses in a pod spec, whatever its feature flags. */
export function* podSpecProblems(spec: PodSpec): Generator<FieldProblem> {
  const { containers } = spec;
  for (const [field, most] of Object.entries(MAXIMA)) {
    const value = Number(spec[field] ?? 0);
    if (value < 0 || value > most) yield outOfBounds(value, 0, most, `${POD_SPEC}.${field}`);
  }
  const allPorts = `${POD_SPEC}.containers[*].ports`;
  const portCount = containers.flatMap(({ ports = [] }) => ports).length;
  if (portCount === 0 && containers.length > 1) yield missingField(allPorts);
  if (portCount > 1) {
    const details = "Only a single port is allowed across all containers";
    yield { message: "more than one container port is set", paths: [allPorts], details };
  }
  for (const [i, container] of containers.entries()) {
    const path = `${POD_SPEC}.containers[${i}]`;
    yield* containerProblems(path, container, container === servingContainerOf(spec));
    yield* portProblems(`${path}.ports`, container);
  }
  yield* mountProblems(spec);
}

function* containerProblems(path: string, container: PodContainer, isServing: boolean): Generator<FieldProblem> {
  if (!container.image) yield missingField(`${path}.image`);
  if (container.name === QUEUE_PROXY) {
    yield { message: `"${QUEUE_PROXY}" is a reserved container name`, paths: [`${path}.name`] };
  }
  for (const [i, { name }] of (container.env ?? []).entries()) {
    const namePath = `${path}.env[${i}].name`;
    if (!name) yield missingField(namePath);
    if (RESERVED_ENV.includes(name) || (isServing && name === "PORT")) {
      yield { message: `"${name}" is a reserved environment variable`, paths: [namePath] };
    }
  }
}

function* portProblems(path: string, { ports = [] }: PodContainer): Generator<FieldProblem> {
  const { name, containerPort: port = 0 } = ports[0] ?? {};
  if (name && name !== "h2c" && name !== "http1") {
    const details = "Name must be empty, or one of: 'h2c', 'http1'";
    yield { message: `Port name ${name} is not allowed`, paths: [path], details };
  }
  if (RESERVED_PORTS.includes(port)) {
    const reserved = `${port} is a reserved port`;
    yield invalidValue(reserved, `${path}.containerPort`, `${reserved}, please use a different value`);
  }
  if (port < 0 || port > 65535) yield outOfBounds(port, 0, 65535, `${path}.containerPort`);
}

function* mountProblems({ containers, volumes = [] }: PodSpec): Generator<FieldProblem> {
  const mounts = containers.flatMap(({ volumeMounts = [] }, i) =>
    volumeMounts.map(({ name }, j) => ({ name, path: `${POD_SPEC}.containers[${i}].volumeMounts[${j}].name` })),
  );
  for (const { name, path } of mounts) {
    if (!volumes.some((volume) => volume.name === name))
      yield { message: "volumeMount has no matching volume", paths: [path] };
  }
  for (const [i, { name }] of volumes.entries()) {
    if (mounts.some((mount) => mount.name === name)) continue;
    yield { message: `volume with name "${name}" not mounted`, paths: [`${POD_SPEC}.volumes[${i}].name`] };
  }
}
