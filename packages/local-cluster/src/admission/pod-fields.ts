import type { PodSpec } from "@flyte-apps/kube";

const words = (text: string) => text.trim().split(/\s+/);

/** Fields that Knative's schema has, but that its webhook refuses until a feature flag is on. */
const GATED_POD_FIELDS = words(`
  affinity dnsConfig dnsPolicy hostAliases hostIPC hostNetwork hostPID initContainers nodeSelector priorityClassName
  runtimeClassName schedulerName securityContext shareProcessNamespace tolerations topologySpreadConstraints`);
const GATED_VOLUME_SOURCES = words("csi hostPath image persistentVolumeClaim");
const GATED_ENV_SOURCES = words("fieldRef resourceFieldRef");

const POD_FIELDS = GATED_POD_FIELDS.concat(
  words(`
  automountServiceAccountToken containerConcurrency containers enableServiceLinks idleTimeoutSeconds imagePullSecrets
  responseStartTimeoutSeconds restartPolicy serviceAccountName timeoutSeconds volumes`),
);
const CONTAINER_FIELDS = words(`
  args command env envFrom image imagePullPolicy livenessProbe name ports readinessProbe resources securityContext
  startupProbe terminationMessagePath terminationMessagePolicy volumeMounts workingDir`);
const VOLUME_FIELDS = GATED_VOLUME_SOURCES.concat(words("configMap emptyDir name projected secret"));

export const POD_SPEC = "spec.template.spec";

export function unknownFields(spec: PodSpec): string[] {
  const unknown = (path: string, object: object, known: string[]) =>
    Object.keys(object)
      .filter((field) => !known.includes(field))
      .map((field) => `${path}.${field}`);
  return [
    ...unknown(POD_SPEC, spec, POD_FIELDS),
    ...spec.containers.flatMap((container, i) => unknown(`${POD_SPEC}.containers[${i}]`, container, CONTAINER_FIELDS)),
    ...(spec.volumes ?? []).flatMap((volume, i) => unknown(`${POD_SPEC}.volumes[${i}]`, volume, VOLUME_FIELDS)),
  ].sort();
}

export function gatedFields(spec: PodSpec): string[] {
  const set = (path: string, object: Record<string, unknown> | undefined, gated: string[]) =>
    gated.filter((field) => isSet(object?.[field])).map((field) => `${path}.${field}`);
  return [
    ...set(POD_SPEC, spec, GATED_POD_FIELDS),
    ...(spec.volumes ?? []).flatMap((volume, i) => set(`${POD_SPEC}.volumes[${i}]`, volume, GATED_VOLUME_SOURCES)),
    ...spec.containers.flatMap(({ env = [] }, i) =>
      env.flatMap(({ valueFrom }, j) =>
        set(`${POD_SPEC}.containers[${i}].env[${j}].valueFrom`, valueFrom, GATED_ENV_SOURCES),
      ),
    ),
  ].sort();
}

/** Knative cannot tell `false`, `""` or `[]` from a field that was left out. */
function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}
