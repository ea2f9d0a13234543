import { isLabelKey, KNATIVE, LABEL_VALUE } from "@flyte-apps/kube";
import { type AppName, quote } from "@flyte-apps/shared";
import type { K8sObjectMetadata } from "@flyte-apps/shared/api";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../stored/names.ts";
import { asksWebhook, scopeLabels } from "./flyte-secrets.ts";
import { annotationProblem, currentKey } from "./knative-annotations.ts";
import type { Draft } from "./payload.ts";

const OUR_KEYS: string[] = [...Object.values(FLYTE_KEYS), ...Object.values(FLYTE_APPS_KEYS)];

/** Adds a pod payload's labels and annotations beside ours, which must be in the draft by now. */
export function addPodMetadata(draft: Draft, id: AppName, metadata: K8sObjectMetadata): void {
  const { mistakes } = draft;
  const fieldOf = (kind: string, key: string) => `spec.pod.metadata.${kind}[${quote(key)}]`;
  for (const kind of ["labels", "annotations"] as const) {
    for (const [given, value] of Object.entries(metadata[kind])) {
      const key = kind === "annotations" ? currentKey(given) : given;
      const problem = keyProblem(key);
      if (problem) mistakes.add(fieldOf(kind, given), problem);
      else if (Object.hasOwn(draft[kind], key) && draft[kind][key] !== value) {
        const made = quote(draft[kind][key] ?? "").slice(1, -1);
        mistakes.add(fieldOf(kind, given), `contradicts the rest of the spec, which makes it ${made}`, value);
      } else draft[kind][key] = value;
    }
  }
  for (const [key, value] of Object.entries(metadata.labels)) {
    const problem = labelProblem(key, value, id);
    if (problem) mistakes.add(fieldOf("labels", key), problem, value);
  }
  for (const [key, value] of Object.entries(metadata.annotations)) {
    const problem = annotationProblem(currentKey(key), draft.annotations);
    if (problem) mistakes.add(fieldOf("annotations", key), problem, value);
  }
}

function keyProblem(key: string): string | undefined {
  if (!isLabelKey(key)) return "the key must be a Kubernetes name such as team or example.com/team";
  const isKnatives = /^(serving|networking)\.(internal\.)?knative\.dev\//.test(key) && key !== KNATIVE.progressDeadline;
  if (isKnatives || OUR_KEYS.includes(key)) return "the key is reserved for flyte-apps and Knative";
  if (asksWebhook(key)) return "the key is reserved for Flyte's secret webhook; use spec.security_context.secrets";
  return undefined;
}

function labelProblem(key: string, value: string, id: AppName): string | undefined {
  if (!LABEL_VALUE.test(value)) return "must be at most 63 letters, digits and inner '-', '_' and '.'";
  const scope = scopeLabels(id);
  if (!Object.hasOwn(scope, key) || scope[key] === value) return undefined;
  return `tells Flyte's secret webhook whose secrets to give, so it can only be ${scope[key]}`;
}
