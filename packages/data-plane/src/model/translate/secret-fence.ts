import { type JsonValue, toJson } from "@bufbuild/protobuf";
import type { Path } from "@flyte-apps/kube/pod-schema";
import { isRecord } from "@flyte-apps/shared";
import { type Spec, SpecSchema } from "@flyte-apps/shared/api";
import { STORED_SECRET_NAME } from "../stored/stored-secret.ts";
import { fieldAt, type Mistakes } from "./mistakes.ts";

/**
 * A pod can read any Secret of its namespace that it can name. The home namespace has all projects' secrets, and a
 * tenant's has pull secrets that are for the kubelet alone. Kubernetes keeps adding fields that take such a name, so no
 * text at all in a spec may hold one of ours.
 */
export function refuseStoredSecretNames(spec: Spec, mistakes: Mistakes): void {
  // The durations hold no text, and a faulty one cannot be written as JSON.
  const autoscaling = spec.autoscaling && { ...spec.autoscaling, scaledownPeriod: undefined };
  const json = toJson(SpecSchema, { ...spec, autoscaling, timeouts: undefined }, { useProtoFieldName: true });
  for (const path of pathsOfNames(json, [])) {
    mistakes.add(
      fieldAt("spec", path),
      "names a Secret that flyte-apps stores; ask for it by its key in spec.security_context.secrets",
    );
  }
}

function* pathsOfNames(value: JsonValue | undefined, path: Path): Generator<Path> {
  if (typeof value === "string" && STORED_SECRET_NAME.test(value)) yield path;
  if (!Array.isArray(value) && !isRecord(value)) return;
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield* pathsOfNames(key, [...path, key]);
    yield* pathsOfNames(child, [...path, key]);
  }
}
