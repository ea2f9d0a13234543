import { isLabelKey, KNATIVE, LABEL_VALUE } from "@flyte-apps/kube";
import { type AppName, invalid, quote } from "@flyte-apps/shared";
import type { K8sObjectMetadata } from "@flyte-apps/shared/api";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../stored/names.ts";
import { asksWebhook, scopeLabels } from "./flyte-secrets.ts";
import type { Draft } from "./payload.ts";

const OUR_KEYS: string[] = [...Object.values(FLYTE_KEYS), ...Object.values(FLYTE_APPS_KEYS)];

function isReserved(key: string): boolean {
  return (
    OUR_KEYS.includes(key) ||
    (/^(serving|networking)\.(internal\.)?knative\.dev\//.test(key) && key !== KNATIVE.progressDeadline)
  );
}

/** Adds a pod payload's labels and annotations beside ours, which must be in the draft by now. */
export function addPodMetadata(draft: Draft, id: AppName, metadata: K8sObjectMetadata): void {
  const scope = new Map(Object.entries(scopeLabels(id)));
  for (const kind of ["labels", "annotations"] as const) {
    for (const [key, value] of Object.entries(metadata[kind])) {
      const field = `spec.pod.metadata.${kind}[${quote(key)}]`;
      if (!isLabelKey(key)) throw invalid(field, "the key must be a Kubernetes name such as team or example.com/team");
      if (kind === "labels" && !LABEL_VALUE.test(value)) {
        throw invalid(field, "must be at most 63 letters, digits and inner '-', '_' and '.'", value);
      }
      if (isReserved(key)) throw invalid(field, "the key is reserved for flyte-apps and Knative");
      if (asksWebhook(key))
        throw invalid(field, "the key is reserved for Flyte's secret webhook; use spec.security_context.secrets");
      if (kind === "labels" && scope.has(key) && scope.get(key) !== value)
        throw invalid(
          field,
          `tells Flyte's secret webhook whose secrets to give, so it can only be ${scope.get(key)}`,
          value,
        );
      if (Object.hasOwn(draft[kind], key) && draft[kind][key] !== value) {
        throw invalid(field, `contradicts the rest of the spec, which makes it ${draft[kind][key]}`, value);
      }
      draft[kind][key] = value;
    }
  }
}
