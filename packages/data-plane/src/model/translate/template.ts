import type { RevisionTemplate } from "@flyte-apps/kube";
import { DNS_SUBDOMAIN } from "@flyte-apps/kube";
import { type AppName, invalid } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import type { StoredSecrets } from "../stored/stored-secret.ts";
import { placeOnAccelerator } from "./accelerator.ts";
import { checkContainers, settlePort } from "./containers.ts";
import { fillOutputPrefix, settleEnv } from "./env.ts";
import { askWebhookForSecrets } from "./flyte-secrets.ts";
import { type Draft, draftOf } from "./payload.ts";
import { addPodMetadata } from "./pod-metadata.ts";
import { translateResources } from "./resources.ts";
import { scalingAnnotations, timeoutSeconds } from "./scaling.ts";
import { refuseStoredSecretNames } from "./secret-fence.ts";
import { referToSecrets } from "./secrets.ts";
import { mountSharedMemory } from "./volumes.ts";

/** The pod template of a running app. Throws InvalidArgument, naming the App's field, for what cannot run. */
export function buildTemplate(
  id: AppName,
  spec: Spec,
  settings: Settings,
  storedSecrets: StoredSecrets = new Map(),
): RevisionTemplate {
  const draft = draftOf(spec);
  const { pod, labels, annotations } = draft;
  const { gpuAccelerator, sharedMemory } = spec.extendedResources ?? {};
  const secrets = spec.securityContext?.secrets ?? [];

  checkContainers(draft);
  settlePort(draft);
  settleEnv(draft, id, spec, settings);
  fillOutputPrefix(draft, settings);
  for (const container of pod.containers) translateResources(container, draft.fieldOf(container), spec);
  if (gpuAccelerator) placeOnAccelerator(pod, gpuAccelerator, settings.accelerators);
  if (sharedMemory) mountSharedMemory(draft, sharedMemory);
  if (settings.secretMode === "flyte") askWebhookForSecrets(draft, id, secrets);
  else referToSecrets(draft, secrets, storedSecrets);
  setServiceAccount(draft, spec, settings);
  pod.enableServiceLinks ??= false;
  pod.timeoutSeconds = timeoutSeconds(spec, settings);
  if (spec.autoscaling) Object.assign(annotations, scalingAnnotations(spec.autoscaling));
  if (spec.appPayload.case === "pod" && spec.appPayload.value.metadata)
    addPodMetadata(draft, id, spec.appPayload.value.metadata);
  refuseStoredSecretNames(spec);
  return { metadata: { labels, annotations }, spec: pod };
}

function setServiceAccount({ pod }: Draft, spec: Spec, settings: Settings): void {
  const named = spec.securityContext?.runAs?.k8sServiceAccount;
  if (named && !DNS_SUBDOMAIN.test(named)) {
    throw invalid(
      "spec.security_context.run_as.k8s_service_account",
      "must be lower-case letters, digits, '-' and '.'",
      named,
    );
  }
  const account = named || pod.serviceAccountName || settings.defaultServiceAccount;
  if (account) pod.serviceAccountName = account;
}
