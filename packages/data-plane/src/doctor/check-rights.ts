import { hasStatus } from "@flyte-apps/kube";
import type { Finding, Installation } from "./check.ts";
import { rightsNeeded } from "./rights.ts";

const subject = "RBAC";

export async function checkRights(installation: Installation): Promise<Finding[]> {
  const { cluster, serviceAccount } = installation;
  const who = serviceAccount ? `${serviceAccount.namespace}:${serviceAccount.name}` : "the current user";
  const findings: Finding[] = [];
  try {
    for (const { group, resource, verbs } of rightsNeeded(installation.settings)) {
      const allowed = await Promise.all(verbs.map((verb) => isAllowed(installation, group, resource, verb)));
      const missing = verbs.filter((_, index) => !allowed[index]);
      if (missing.length === 0) continue;
      const qualified = group ? `${resource}.${group}` : resource;
      const message = `${who} cannot ${missing.join(", ")} ${qualified} in ${cluster.namespace}`;
      findings.push({ level: "fail", subject, message, fix: grantCommand(installation, qualified, verbs) });
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const fix = "run doctor as a cluster administrator, or with that account's own credentials";
    return [{ level: "skip", subject, message: `you may not review the rights of ${who}`, fix }];
  }
  if (findings.length > 0) return findings;
  return [{ level: "ok", subject, message: `${who} has all that the data plane needs in ${cluster.namespace}` }];
}

async function isAllowed({ cluster, serviceAccount }: Installation, group: string, path: string, verb: string) {
  const [resource, subresource] = path.split("/");
  const resourceAttributes = { namespace: cluster.namespace, group, resource, subresource, verb };
  const identity = serviceAccount && {
    user: `system:serviceaccount:${serviceAccount.namespace}:${serviceAccount.name}`,
    groups: ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${serviceAccount.namespace}`],
  };
  const reviews = identity ? "subjectaccessreviews" : "selfsubjectaccessreviews";
  const { status } = await cluster.request<{ status: { allowed: boolean } }>("create", reviews, {
    method: "POST",
    path: `/apis/authorization.k8s.io/v1/${reviews}`,
    body: { spec: { resourceAttributes, ...identity } },
  });
  return status.allowed;
}

function grantCommand({ cluster, serviceAccount }: Installation, resource: string, verbs: string[]): string {
  const role = `flyte-apps-${resource.replace(/\W/g, "-")}`;
  const holder = serviceAccount
    ? `--serviceaccount ${serviceAccount.namespace}:${serviceAccount.name}`
    : "--user USER_NAME";
  const create = `kubectl -n ${cluster.namespace} create`;
  return `${create} role ${role} --verb ${verbs.join()} --resource ${resource} && ${create} rolebinding ${role} --role ${role} ${holder}`;
}
