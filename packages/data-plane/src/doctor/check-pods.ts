import { ClusterError, type PodSpec } from "@flyte-apps/kube";
import { violatesPodSecurity } from "../model/knative-refusals.ts";
import type { Finding, Installation } from "./check.ts";

const RESTRICTED =
  "{runAsNonRoot: true, runAsUser: 65532, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}";

const subject = "pods";

/**
 * Whether the namespace takes a plain app's pod, given as Knative has filled it in. A namespace's labels would not
 * tell, as a cluster can have a default Pod Security level, and Knative can add a security context.
 */
export async function checkPods({ cluster }: Installation, pod: PodSpec): Promise<Finding> {
  const { serviceAccountName } = pod;
  const containers = pod.containers.map(({ name, image, resources, securityContext }) => ({
    name,
    image,
    resources,
    securityContext,
  }));
  const spec = { containers, serviceAccountName, securityContext: pod.securityContext };
  try {
    await cluster.create("pods", { metadata: { name: `doctor-${crypto.randomUUID()}` }, spec }, { dryRun: true });
    return { level: "ok", subject, message: `${cluster.namespace} takes a plain app's pod` };
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    if (error.status !== 403) return { level: "skip", subject, message: error.message };
    if (!error.message.includes("cannot create resource")) return explainPodRefusal(error.message);
    const fix = `run doctor as a user who can create Pods in ${cluster.namespace}; it makes only dry runs`;
    return { level: "skip", subject, message: "cannot ask whether the namespace takes apps' pods", fix };
  }
}

export function explainPodRefusal(refusal: string): Finding {
  const message = `a plain app's pod is refused: ${refusal}`;
  if (violatesPodSecurity(refusal)) {
    return { level: "fail", subject, message, fix: `set internalApps.securityContext to ${RESTRICTED}` };
  }
  if (/serviceaccount "[^"]*" not found/.test(refusal)) {
    const fix = "create that service account, or change internalApps.defaultServiceAccount";
    return { level: "fail", subject, message, fix };
  }
  // A quota or a policy on images may refuse doctor's pod and still take real ones.
  return { level: "warn", subject, message, fix: "if that policy refuses your own apps too, change it" };
}
