import { type JsonValue, toJson } from "@bufbuild/protobuf";
import { invalid, isRecord } from "@flyte-apps/shared";
import { type Spec, SpecSchema } from "@flyte-apps/shared/api";
import { STORED_SECRET_NAME } from "../stored/stored-secret.ts";

/**
 * All projects' secrets share a namespace, where a pod can read any Secret that it can name. Kubernetes keeps adding
 * fields that take such a name, so no text at all in a spec may hold one of ours.
 */
export function refuseStoredSecretNames(spec: Spec): void {
  const path = pathOfName(toJson(SpecSchema, spec, { useProtoFieldName: true }));
  if (path !== undefined)
    throw invalid(
      `spec${path}`,
      "names a Secret that flyte-apps stores; ask for it by its key in spec.security_context.secrets",
    );
}

function pathOfName(value: JsonValue | undefined): string | undefined {
  if (typeof value === "string") return STORED_SECRET_NAME.test(value) ? "" : undefined;
  if (!Array.isArray(value) && !isRecord(value)) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const rest = pathOfName(key) ?? pathOfName(child);
    if (rest !== undefined) return (Array.isArray(value) ? `[${key}]` : `.${key.slice(0, 100)}`) + rest;
  }
  return undefined;
}
