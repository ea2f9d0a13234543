import { ClusterError, type KService, type PodSpec, type RevisionTemplate } from "@flyte-apps/kube";
import type { Admit } from "../store/memory-cluster.ts";
import { featureFlagProblems, POD_SPEC } from "./feature-flags.ts";
import { describeProblems, type FieldProblem, missingField } from "./field-problem.ts";
import { podSpecProblems } from "./pod-rules.ts";
import { quantityProblem, resourceNameProblem } from "./resource-rules.ts";
import { scalingProblems } from "./scaling-rules.ts";
import { checkSchema } from "./schema.ts";

export const MUTATION_WEBHOOK = "webhook.serving.knative.dev";
export const VALIDATION_WEBHOOK = `validation.${MUTATION_WEBHOOK}`;
export const CREATOR = "serving.knative.dev/creator";
const DNS_1035_LABEL = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_1035_RULE =
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";

/** The common refusals of a stock Knative installation, in its words. */
export function knativeAdmission({ allowZeroInitialScale = true } = {}): Admit {
  return (service, previous, { dryRun } = {}) => {
    const { metadata } = service;
    const template = service.spec?.template;
    if (!template?.spec?.containers?.length) throw failedValidation([missingField(`${POD_SPEC}.containers`)]);
    checkSchema(metadata.name, template.spec);
    // A KService that an earlier release let in may have faults. They must not keep it from being stopped.
    const stored = previous?.spec?.template;
    const oldFaults = new Set(stored && templateProblems(stored, true).map(({ message }) => message));
    const newFault = (check: (spec: PodSpec) => string | undefined) =>
      stored && check(stored.spec) === check(template.spec) ? undefined : check(template.spec);

    const unreadable = newFault(quantityProblem);
    if (unreadable) throw denial(MUTATION_WEBHOOK, `mutation failed: cannot decode incoming new object: ${unreadable}`);
    const problems = [
      ...metadataProblems(service, previous),
      ...templateProblems(template, allowZeroInitialScale).filter(({ message }) => !oldFaults.has(message)),
    ];
    if (problems.length > 0) throw failedValidation(problems);
    // Only in a dry run does Knative go on to try a pod.
    const podProblem = dryRun && newFault(resourceNameProblem);
    if (podProblem) {
      const failure = `dry run failed with Pod "dry-run-validation" is invalid: ${podProblem}: spec.template`;
      throw denial(VALIDATION_WEBHOOK, `validation callback failed: ${failure}`);
    }
    if (previous) return service;
    return { ...service, metadata: { ...metadata, annotations: { ...metadata.annotations, [CREATOR]: "local" } } };
  };
}

function templateProblems({ metadata, spec }: RevisionTemplate, allowZeroInitialScale: boolean): FieldProblem[] {
  return [
    ...podSpecProblems(spec),
    ...featureFlagProblems(spec),
    ...scalingProblems(metadata?.annotations ?? {}, allowZeroInitialScale),
  ];
}

function* metadataProblems({ metadata }: KService, previous: KService | undefined): Generator<FieldProblem> {
  if (!DNS_1035_LABEL.test(metadata.name)) {
    yield { message: `not a DNS 1035 label: [${DNS_1035_RULE}]`, paths: ["metadata.name"] };
  }
  if (previous && previous.metadata.annotations?.[CREATOR] !== metadata.annotations?.[CREATOR]) {
    yield { message: "annotation value is immutable", paths: [`metadata.annotations.${CREATOR}`] };
  }
}

function failedValidation(problems: FieldProblem[]): ClusterError {
  return denial(VALIDATION_WEBHOOK, `validation failed: ${describeProblems(problems)}`);
}

function denial(webhook: string, reason: string): ClusterError {
  return new ClusterError(400, `admission webhook "${webhook}" denied the request: ${reason}`);
}
