import { DNS_SUBDOMAIN, KNATIVE, type SecurityContext } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { allContainers, type Draft } from "./payload.ts";
import { POD_SPEC_FIELD } from "./pod-spec.ts";
import { startupSeconds } from "./probes.ts";
import { MAX_INT32 } from "./scaling.ts";

const STOCK_PROGRESS_DEADLINE_SECONDS = 600;

/** Fills in what the operator has set for all apps. The app's own values, which must be in the draft by now, win. */
export function applyPodDefaults(draft: Draft, spec: Spec, settings: Settings): void {
  setServiceAccount(draft, spec, settings);
  addPullSecrets(draft, settings);
  setSecurityContexts(draft, settings);
  setProgressDeadline(draft, settings);
  draft.pod.enableServiceLinks ??= false;
  // Knative sets this for the other containers only. Without it, a failure's status would lack the last output.
  for (const container of draft.pod.initContainers ?? [])
    container.terminationMessagePolicy ??= "FallbackToLogsOnError";
}

function setServiceAccount({ pod, mistakes }: Draft, spec: Spec, settings: Settings): void {
  const named = spec.securityContext?.runAs?.k8sServiceAccount;
  const account = named || pod.serviceAccountName || settings.defaultServiceAccount;
  if (!account) return;
  if (!DNS_SUBDOMAIN.test(account)) {
    const field = named ? "spec.security_context.run_as.k8s_service_account" : `${POD_SPEC_FIELD}.serviceAccountName`;
    mistakes.add(field, "must be lower-case letters, digits, '-' and '.'", account);
  }
  pod.serviceAccountName = account;
}

function addPullSecrets({ pod }: Draft, { imagePullSecrets }: Settings): void {
  for (const name of imagePullSecrets) {
    const listed = pod.imagePullSecrets ?? [];
    if (!listed.some((secret) => secret.name === name)) pod.imagePullSecrets = [...listed, { name }];
  }
}

function setSecurityContexts({ pod }: Draft, settings: Settings): void {
  const ownOfPod = pod.securityContext ?? {};
  // Kubernetes prefers a container's value, so a default there would override what the app set for its pod.
  const forContainers = Object.fromEntries(
    Object.entries(settings.securityContext).filter(([name]) => !Object.hasOwn(ownOfPod, name)),
  );
  for (const container of allContainers(pod)) fillSecurityContext(container, forContainers);
  fillSecurityContext(pod, settings.podSecurityContext);
}

function fillSecurityContext(holder: { securityContext?: SecurityContext }, defaults: SecurityContext): void {
  if (Object.keys(defaults).length === 0) return;
  const own = holder.securityContext;
  const capabilities = defaults.capabilities && { capabilities: { ...defaults.capabilities, ...own?.capabilities } };
  holder.securityContext = structuredClone({ ...defaults, ...own, ...capabilities });
}

/** The deadline also covers finding a node and pulling the image, so a long startup probe is added on top of it. */
function setProgressDeadline({ pod, annotations }: Draft, { progressDeadline }: Settings): void {
  const usual = progressDeadline ? Math.ceil(progressDeadline / 1000) : STOCK_PROGRESS_DEADLINE_SECONDS;
  const startup = startupSeconds(pod);
  if (startup > usual / 2) annotations[KNATIVE.progressDeadline] ??= `${Math.min(usual + startup, MAX_INT32)}s`;
  else if (progressDeadline) annotations[KNATIVE.progressDeadline] ??= `${usual}s`;
}
