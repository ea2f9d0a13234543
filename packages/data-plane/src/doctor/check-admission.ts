import { create } from "@bufbuild/protobuf";
import { ClusterError, type KService, type RevisionTemplate } from "@flyte-apps/kube";
import { SpecSchema } from "@flyte-apps/shared/api";
import { flagsNamedBy, podRefusalIn } from "../model/knative-refusals.ts";
import { buildTemplate } from "../model/translate/template.ts";
import { type AdmissionProbe, admissionProbes, enableCommand, IMAGE } from "./admission-probes.ts";
import type { Finding, Installation } from "./check.ts";
import { checkPods, explainPodRefusal } from "./check-pods.ts";
import type { Sample } from "./sample-namespace.ts";

/** Asks Knative's webhook with dry runs. Its ConfigMaps would not tell, as their defaults differ by version. */
export async function checkAdmission(whole: Installation, { cluster, tenant }: Sample): Promise<Finding[]> {
  const installation = { ...whole, cluster };
  const plain = plainTemplate(installation, tenant);
  const answer = await dryRun(installation, plain);
  const findings: Finding[] = [];
  if (answer instanceof ClusterError) {
    const podRefusal = podRefusalIn(answer.message);
    if (!podRefusal) return [explainRefusal(installation, answer)];
    findings.push(explainPodRefusal(podRefusal));
  } else {
    findings.push({ level: "ok", subject: "deploying", message: "a plain app is accepted" });
    findings.push(await checkPods(installation, (answer.spec?.template ?? plain).spec));
  }
  for (const probe of admissionProbes(installation)) findings.push(await runProbe(installation, probe));
  return findings;
}

/** A container app with the operator's defaults, less the timeout, which has probes of its own. */
function plainTemplate(
  { cluster, settings }: Installation,
  tenant = { project: "doctor", domain: "doctor" },
): RevisionTemplate {
  const app = create(SpecSchema, { appPayload: { case: "container", value: { image: IMAGE } } });
  const { metadata, spec } = buildTemplate({ ...tenant, name: "doctor" }, app, settings, new Map(), cluster.namespace);
  return { metadata, spec: { ...spec, timeoutSeconds: undefined, responseStartTimeoutSeconds: undefined } };
}

async function runProbe(installation: Installation, probe: AdmissionProbe): Promise<Finding> {
  const { subject, annotations, spec, consequence, level = "warn", fix } = probe;
  const template = { metadata: { annotations }, spec: { containers: [{ image: IMAGE }], ...spec } };
  const answer = await dryRun(installation, template);
  // Knative tries the pod only once its own settings allow the KService.
  if (!(answer instanceof ClusterError) || podRefusalIn(answer.message))
    return { level: "ok", subject, message: "accepted" };
  if (probe.isCauseOf(answer.message)) return { level, subject, message: consequence, fix };
  return { level: "skip", subject, message: `refused for another cause: ${answer.message}` };
}

/** The KService as Knative has filled it in, or the refusal. */
async function dryRun({ cluster }: Installation, template: RevisionTemplate): Promise<KService | ClusterError> {
  const metadata = { name: `doctor-${crypto.randomUUID()}` };
  try {
    return await cluster.create("services", { metadata, spec: { template } }, { dryRun: true });
  } catch (error) {
    // No answer, or a refusal of the caller, says nothing about Knative.
    if (!(error instanceof ClusterError) || [0, 401, 429].includes(error.status)) throw error;
    return error;
  }
}

function explainRefusal(installation: Installation, { status, message }: ClusterError): Finding {
  const { cluster, knativeNamespace } = installation;
  const subject = "deploying";
  if (status === 404) return { level: "fail", subject, message, fix: `kubectl create namespace ${cluster.namespace}` };
  if (status === 403 && message.includes("cannot create resource")) {
    const fix = `run doctor as a user who can create Knative Services in ${cluster.namespace}; it makes only dry runs`;
    return { level: "skip", subject, message: "cannot ask Knative what it accepts", fix };
  }
  const flags = flagsNamedBy(message);
  if (flags.length > 0) {
    const cause = `the security contexts under internalApps need ${flags.join(" and ")}, so every app is refused`;
    return { level: "fail", subject, message: cause, fix: enableCommand(installation, flags) };
  }
  const refused = `a plain app is refused: ${message}`;
  if (status < 500)
    return { level: "warn", subject, message: refused, fix: "if that policy refuses your own apps too, change it" };
  const fix = /failed calling webhook "[^"]*knative\.dev"/.test(message)
    ? `see why Knative's webhook is down: kubectl -n ${knativeNamespace} get pods`
    : undefined;
  return { level: "fail", subject, message: refused, fix };
}
