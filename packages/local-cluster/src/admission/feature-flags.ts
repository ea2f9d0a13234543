import { type PodContainer, type PodSpec, servingContainerOf, type Volume } from "@flyte-apps/kube";
import { type FieldProblem, mustNotSet } from "./field-problem.ts";

export const POD_SPEC = "spec.template.spec";

/** Fields that Knative's schema has, but that its webhook refuses until a feature flag is on. */
export const GATED_POD_FIELDS = `affinity dnsConfig dnsPolicy hostAliases hostIPC hostNetwork hostPID initContainers
  nodeSelector priorityClassName runtimeClassName schedulerName securityContext shareProcessNamespace tolerations
  topologySpreadConstraints`.split(/\s+/);
const GATED_VOLUME_KINDS = { csi: "CSI", ephemeral: "Ephemeral", hostPath: "HostPath", image: "Image" };
export const GATED_VOLUME_SOURCES = [...Object.keys(GATED_VOLUME_KINDS), "persistentVolumeClaim"];
const GATED_ENV_SOURCES = ["fieldRef", "resourceFieldRef"];
const GATED_SIDECAR_FIELDS = ["livenessProbe", "readinessProbe", "startupProbe"];

/** What stock Knative refuses, and would take with a flag in config-features. */
export function* featureFlagProblems(spec: PodSpec): Generator<FieldProblem> {
  yield* refuseFields(POD_SPEC, spec, GATED_POD_FIELDS);
  if (spec.initContainers?.length) {
    yield {
      message: `pod spec support for init-containers is off, but found ${spec.initContainers.length} init containers`,
    };
  }
  for (const [i, volume] of (spec.volumes ?? []).entries()) yield* volumeProblems(`${POD_SPEC}.volumes[${i}]`, volume);
  for (const [i, container] of spec.containers.entries()) {
    const path = `${POD_SPEC}.containers[${i}]`;
    yield* containerProblems(path, container);
    if (container !== servingContainerOf(spec)) yield* refuseFields(path, container, GATED_SIDECAR_FIELDS);
  }
}

function* volumeProblems(path: string, volume: Volume): Generator<FieldProblem> {
  yield* refuseFields(path, volume, GATED_VOLUME_SOURCES);
  for (const [source, kind] of Object.entries(GATED_VOLUME_KINDS)) {
    if (volume[source])
      yield { message: `${kind} volume support is disabled, but found ${kind} volume ${volume.name}` };
  }
  const claim = volume.persistentVolumeClaim;
  if (!claim) return;
  const found = `but found persistent volume claim ${claim.claimName}`;
  yield { message: `Persistent volume claim support is disabled, ${found}` };
  if (!claim.readOnly) yield { message: `Persistent volume write support is disabled, ${found} that is not read-only` };
}

function* containerProblems(path: string, container: PodContainer): Generator<FieldProblem> {
  for (const [i, { valueFrom }] of (container.env ?? []).entries()) {
    yield* refuseFields(`${path}.env[${i}].valueFrom`, valueFrom, GATED_ENV_SOURCES);
  }
  for (const [i, mount] of (container.volumeMounts ?? []).entries()) {
    yield* refuseFields(`${path}.volumeMounts[${i}]`, mount, ["mountPropagation"]);
  }
  yield* refuseFields(`${path}.securityContext.capabilities`, container.securityContext?.capabilities, ["add"]);
}

function refuseFields(path: string, object: Record<string, unknown> | undefined, fields: string[]): FieldProblem[] {
  return fields.filter((field) => isSet(object?.[field])).map((field) => mustNotSet(`${path}.${field}`));
}

/** Knative cannot tell `false`, `""` or `[]` from a field that was left out. */
function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}
