import type { JsonObject } from "@bufbuild/protobuf";
import type { PodSpec } from "@flyte-apps/kube";
import { type Path, type PodPartListener, readPodPart } from "@flyte-apps/kube/pod-schema";
import { invalid, MAX_POD_SPEC_DEPTH } from "@flyte-apps/shared";
import { fieldAt, type Mistakes } from "./mistakes.ts";

export const POD_SPEC_FIELD = "spec.pod.pod_spec";

const GRACE_PERIOD = "spec.timeouts.request_timeout sets how long a stopping pod may finish its requests";
const ADVICE = {
  "PodSpec.terminationGracePeriodSeconds": GRACE_PERIOD,
  "Container.lifecycle": GRACE_PERIOD,
  "Container.restartPolicy": "remove it, and move a sidecar from initContainers to containers",
  "PodSpec.serviceAccount": "use serviceAccountName",
};

/** A copy that is safe to read and change, even if it has mistakes. */
export function parsePodSpec(podSpec: JsonObject | undefined, mistakes: Mistakes): PodSpec {
  checkStorable(podSpec, 1);
  return read(podSpec, {
    onMistake: (path, problem, value) => mistakes.add(fieldAt(POD_SPEC_FIELD, path), problem, value),
    // A stored spec may hold these, so only refuseUnhonoured refuses them.
    onDropped() {},
    advice: ADVICE,
  });
}

/** A pod spec, and its unknown fields that Knative would drop in silence. A stored one may hold any mistake. */
export function inspectPodSpec(podSpec: JsonObject | undefined): { pod: PodSpec; dropped: Path[] } {
  const dropped: Path[] = [];
  return { pod: read(podSpec, { onDropped: (path) => dropped.push(path) }), dropped };
}

function read(podSpec: JsonObject = {}, listener: PodPartListener): PodSpec {
  // Knative always restarts containers and has no such field.
  return readPodPart("PodSpec", { ...podSpec, restartPolicy: null }, listener);
}

/** A spec that fails here could be stored, but not decoded again or written as JSON. */
function checkStorable(value: unknown, depth: number): void {
  if (typeof value === "number" && !Number.isFinite(value)) throw invalid(POD_SPEC_FIELD, `must not hold ${value}`);
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_POD_SPEC_DEPTH) throw invalid(POD_SPEC_FIELD, `is nested deeper than ${MAX_POD_SPEC_DEPTH} levels`);
  for (const child of Object.values(value)) checkStorable(child, depth + 1);
}
