import { ClusterError, type PodSpec } from "@flyte-apps/kube";
import { isRecord } from "@flyte-apps/shared";
import { invalidObject } from "../store/metadata-rules.ts";
import { GATED_POD_FIELDS, GATED_VOLUME_SOURCES, POD_SPEC } from "./feature-flags.ts";

const POD_FIELDS = GATED_POD_FIELDS.concat(
  `automountServiceAccountToken containerConcurrency containers enableServiceLinks idleTimeoutSeconds imagePullSecrets
  responseStartTimeoutSeconds restartPolicy serviceAccountName timeoutSeconds volumes`.split(/\s+/),
);
const CONTAINER_FIELDS = `args command env envFrom image imagePullPolicy livenessProbe name ports readinessProbe
  resources securityContext startupProbe terminationMessagePath terminationMessagePolicy volumeMounts
  workingDir`.split(/\s+/);
const VOLUME_FIELDS = [...GATED_VOLUME_SOURCES, "configMap", "emptyDir", "name", "projected", "secret"];

/** What the API server asks of a KService's pod spec, by Knative's schema, before any validating webhook sees it. */
export function checkSchema(name: string, spec: PodSpec): void {
  checkListTypes(spec);
  const unknown = unknownFields(spec).map((path) => `unknown field "${path}"`);
  if (unknown.length > 0) throw new ClusterError(400, `strict decoding error: ${unknown.join(", ")}`);
  for (const [i, { env = [] }] of spec.containers.entries()) {
    const names = env.map((variable) => variable.name);
    const repeated = names.findIndex((variable, j) => names.indexOf(variable) < j);
    if (repeated < 0) continue;
    const key = JSON.stringify({ name: names[repeated] });
    throw invalidObject("services", name, `${POD_SPEC}.containers[${i}].env[${repeated}]: Duplicate value: ${key}`);
  }
}

/** Pod specs come from callers as free JSON, so the lists that get read here may hold anything. */
function checkListTypes(spec: PodSpec): void {
  const expectList = (path: string, list: unknown, isItem: (item: unknown) => boolean) => {
    if (list === undefined || (Array.isArray(list) && list.every(isItem))) return;
    throw new ClusterError(400, `cannot decode incoming new object: wrong type in ${POD_SPEC}.${path}`);
  };
  expectList("containers", spec.containers, isRecord);
  expectList("volumes", spec.volumes, isRecord);
  for (const [i, container] of spec.containers.entries()) {
    for (const field of ["env", "envFrom", "ports", "volumeMounts"]) {
      expectList(`containers[${i}].${field}`, container[field], isRecord);
    }
    for (const field of ["command", "args"]) {
      expectList(`containers[${i}].${field}`, container[field], (item) => typeof item === "string");
    }
  }
}

function unknownFields(spec: PodSpec): string[] {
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
