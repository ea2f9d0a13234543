import { ClusterError, DNS_LABEL, KINDS, type ObjectMeta, type Resource } from "@flyte-apps/kube";
import { withGroup } from "./kinds.ts";

const SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/;
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** What the API server asks of every object's metadata. */
export function checkMetadata(resource: Resource, metadata: ObjectMeta): void {
  const [problem] = problemsOf(resource, metadata);
  if (problem) throw invalidObject(resource, metadata.name, problem);
}

export function invalidObject(resource: Resource, name: string, problem: string): ClusterError {
  return new ClusterError(422, `${withGroup(KINDS[resource].kind, resource)} "${name}" is invalid: ${problem}`);
}

function* problemsOf(resource: Resource, { name, labels = {}, annotations = {} }: ObjectMeta): Generator<string> {
  if ((resource === "namespaces" || resource === "coreservices") && !DNS_LABEL.test(name)) {
    yield `metadata.name: Invalid value: "${name}": a lowercase RFC 1123 label must be no more than 63 lower case alphanumeric characters or '-', and must start and end with an alphanumeric character`;
  }
  if (!name || name.length > 253 || !SUBDOMAIN.test(name)) {
    yield `metadata.name: Invalid value: "${name}": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '${SUBDOMAIN.source.slice(1, -1)}')`;
  }
  for (const value of Object.values(labels)) {
    const invalid = `metadata.labels: Invalid value: "${value}"`;
    if (value.length > 63) yield `${invalid}: must be no more than 63 characters`;
    if (!LABEL_VALUE.test(value)) {
      yield `${invalid}: a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character`;
    }
  }
  if (Buffer.byteLength(Object.entries(annotations).flat().join("")) > MAX_ANNOTATION_BYTES) {
    yield `metadata.annotations: Too long: may not be more than ${MAX_ANNOTATION_BYTES} bytes`;
  }
}
