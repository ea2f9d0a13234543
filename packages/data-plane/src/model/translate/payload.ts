import type { PodContainer, PodSpec, StringMap } from "@flyte-apps/kube";
import { invalid, isRecord } from "@flyte-apps/shared";
import {
  type Container,
  type K8sPod,
  Resources_ResourceName as ResourceName,
  type Resources_ResourceEntry,
  type Spec,
} from "@flyte-apps/shared/api";
import { Mistakes } from "./mistakes.ts";
import { POD_SPEC_FIELD, parsePodSpec } from "./pod-spec.ts";

/** A Revision's template while the translation's steps fill it in. */
export interface Draft {
  pod: PodSpec;
  primary: PodContainer;
  labels: StringMap;
  annotations: StringMap;
  /** Where a container came from in the App, for error messages. */
  fieldOf(container: PodContainer): string;
  /** A step notes what is wrong here and goes on, so later steps must bear with it. */
  mistakes: Mistakes;
}

const PRIMARY = "app";

const RESOURCE_NAMES: Record<number, string> = {
  [ResourceName.CPU]: "cpu",
  [ResourceName.GPU]: "gpu",
  [ResourceName.MEMORY]: "memory",
  [ResourceName.EPHEMERAL_STORAGE]: "ephemeral-storage",
};

/** Brings both kinds of payload into one form, so that every later step serves both. */
export function draftOf({ appPayload: payload }: Spec): Draft {
  const mistakes = new Mistakes();
  const blank = { labels: {}, annotations: {}, mistakes };
  if (payload.case === "pod") return { ...blank, ...fromPod(payload.value, mistakes) };
  if (payload.case !== "container") throw invalid("spec", "needs a container or a pod");
  const primary = toPodContainer(payload.value, mistakes);
  return { ...blank, pod: { containers: [primary] }, primary, fieldOf: () => "spec.container" };
}

export function allContainers({ containers, initContainers = [] }: PodSpec): PodContainer[] {
  return [...containers, ...initContainers];
}

/** The container that gets the environment and whose logs are the app's. */
export function primaryOf<T extends { name?: string }>(containers: T[], preferred: string): T | undefined {
  const named = (name: string) => containers.find((container) => container.name === name);
  return named(preferred || PRIMARY) ?? named(PRIMARY) ?? containers[0];
}

/** The primary container's name in a stored spec. Pods list their containers by name, not in the spec's order. */
export function primaryContainerName(spec: Spec | undefined): string {
  if (spec?.appPayload.case !== "pod") return PRIMARY;
  const { podSpec, primaryContainerName: preferred } = spec.appPayload.value;
  const containers = Array.isArray(podSpec?.containers) ? podSpec.containers.filter(isRecord) : [];
  return primaryOf(containers as { name?: string }[], preferred)?.name ?? PRIMARY;
}

function fromPod({ podSpec, primaryContainerName }: K8sPod, mistakes: Mistakes) {
  const pod = parsePodSpec(podSpec, mistakes);
  const primary =
    primaryOf(pod.containers, primaryContainerName) ??
    mistakes.fail(`${POD_SPEC_FIELD}.containers`, "must hold at least one container");
  if (primaryContainerName && primary.name !== primaryContainerName) {
    mistakes.add("spec.pod.primary_container_name", "names no container of the pod", primaryContainerName);
  }
  if (pod.timeoutSeconds !== undefined) {
    mistakes.add(`${POD_SPEC_FIELD}.timeoutSeconds`, "must not be set; use spec.timeouts.request_timeout");
  }
  const fields = new Map<PodContainer, string>();
  for (const list of ["containers", "initContainers"] as const) {
    for (const [index, container] of (pod[list] ?? []).entries())
      fields.set(container, `${POD_SPEC_FIELD}.${list}[${index}]`);
  }
  return { pod, primary, fieldOf: (container: PodContainer) => fields.get(container) ?? POD_SPEC_FIELD };
}

function toPodContainer({ image, command, args, env, ports, resources }: Container, mistakes: Mistakes): PodContainer {
  const container: PodContainer = { name: PRIMARY, image, env: env.map(({ key, value }) => ({ name: key, value })) };
  if (command.length > 0) container.command = [...command];
  if (args.length > 0) container.args = [...args];
  if (ports.length > 0)
    container.ports = ports.map(({ containerPort, name }) => ({ containerPort, ...(name && { name }) }));
  for (const side of ["requests", "limits"] as const) {
    if (!resources?.[side].length) continue;
    container.resources = {
      ...container.resources,
      [side]: toAmounts(resources[side], `spec.container.resources.${side}`, mistakes),
    };
  }
  return container;
}

function toAmounts(entries: Resources_ResourceEntry[], field: string, mistakes: Mistakes): StringMap {
  const amounts: StringMap = {};
  for (const [index, entry] of entries.entries()) {
    const name = RESOURCE_NAMES[entry.name];
    if (!name) mistakes.add(`${field}[${index}].name`, "must be CPU, MEMORY, EPHEMERAL_STORAGE or GPU");
    else if (name in amounts) mistakes.add(`${field}[${index}].name`, `gives ${name} a second time`);
    else amounts[name] = entry.value;
  }
  return amounts;
}
