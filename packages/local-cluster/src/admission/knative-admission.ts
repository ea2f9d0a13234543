import { ClusterError, type KService, type PodSpec } from "@flyte-apps/kube";
import { isRecord } from "@flyte-apps/shared";
import { POD_SPEC, unknownFields } from "./pod-fields.ts";
import { podSpecProblems, scalingProblems } from "./template-rules.ts";

/** Returns the KService to store, or throws a `ClusterError`. */
export type Admit = (service: KService, previous?: KService) => KService;

export const VALIDATION_WEBHOOK = "validation.webhook.serving.knative.dev";
export const CREATOR = "serving.knative.dev/creator";
const DNS_1035_LABEL = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** The common refusals of a stock Knative installation, in its words. */
export function knativeAdmission({ allowZeroInitialScale = true } = {}): Admit {
  return (service, previous) => {
    const { metadata } = service;
    const template = service.spec?.template;
    if (!template?.spec?.containers?.length) throw denial([`missing field(s): ${POD_SPEC}.containers`]);
    checkDecodable(template.spec);
    const problems = [
      ...podSpecProblems(template.spec),
      ...scalingProblems(template.metadata?.annotations ?? {}, allowZeroInitialScale),
    ];
    if (!DNS_1035_LABEL.test(metadata.name)) problems.push("not a DNS 1035 label: metadata.name");
    if (previous && previous.metadata.annotations?.[CREATOR] !== metadata.annotations?.[CREATOR]) {
      problems.push(`annotation value is immutable: metadata.annotations.${CREATOR}`);
    }
    if (problems.length > 0) throw denial(problems);
    if (previous) return service;
    return { ...service, metadata: { ...metadata, annotations: { ...metadata.annotations, [CREATOR]: "local" } } };
  };
}

function denial(problems: string[]): ClusterError {
  const reason = `validation failed: ${problems.join("\n")}`;
  return new ClusterError(400, `admission webhook "${VALIDATION_WEBHOOK}" denied the request: ${reason}`);
}

/** Pod specs come from callers as free JSON, so the lists that get read here may hold anything. */
function checkDecodable(spec: PodSpec): void {
  const expectList = (path: string, list: unknown, isItem: (item: unknown) => boolean) => {
    if (list === undefined || (Array.isArray(list) && list.every(isItem))) return;
    throw new ClusterError(400, `cannot decode incoming new object: wrong type in ${POD_SPEC}.${path}`);
  };
  expectList("containers", spec.containers, isRecord);
  expectList("volumes", spec.volumes, isRecord);
  for (const [i, container] of spec.containers.entries()) {
    for (const field of ["env", "envFrom", "ports"])
      expectList(`containers[${i}].${field}`, container[field], isRecord);
    for (const field of ["command", "args"]) {
      expectList(`containers[${i}].${field}`, container[field], (item) => typeof item === "string");
    }
  }
  const unknown = unknownFields(spec).map((path) => `unknown field "${path}"`);
  if (unknown.length > 0) throw new ClusterError(400, `strict decoding error: ${unknown.join(", ")}`);
}
