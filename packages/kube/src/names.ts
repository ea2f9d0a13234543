// Kubernetes' and Knative's rules for names, which both the configuration and apps must meet.

export const DNS_LABEL = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/;
export const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$/;
export const LABEL_VALUE = /^(?:[a-z0-9](?:[\w.-]{0,61}[a-z0-9])?)?$/i;

const RESERVED_ENV = ["PORT", "K_SERVICE", "K_CONFIGURATION", "K_REVISION"];

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  return name !== "" && LABEL_VALUE.test(name) && (slash < 0 || DNS_SUBDOMAIN.test(key.slice(0, slash)));
}

/** What is wrong with an environment variable's name, if anything. */
export function envNameProblem(name: string): string | undefined {
  if (name === "") return "is required";
  if (RESERVED_ENV.includes(name)) return `is reserved: Knative sets ${RESERVED_ENV.join(", ")} itself`;
  if (!/^[ -<>-~]+$/.test(name)) return "must be printable ASCII without '='";
  return undefined;
}
