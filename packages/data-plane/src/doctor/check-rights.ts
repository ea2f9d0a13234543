import { ALL_NAMESPACES, hasStatus } from "@flyte-apps/kube";
import { isAllowed } from "./access-review.ts";
import type { Finding, Installation } from "./check.ts";
import { type Right, rightsNeeded } from "./rights.ts";
import type { Sample } from "./sample-namespace.ts";

/** The data plane's rights in the home namespace, and across the cluster. */
export function checkRights(installation: Installation): Promise<Finding[]> {
  const { home, cluster } = rightsNeeded(installation.settings);
  const scopes = [{ namespace: installation.cluster.namespace, rights: home }];
  if (cluster.length > 0) scopes.push({ namespace: ALL_NAMESPACES, rights: cluster });
  return review(installation, "RBAC", scopes, (namespace, right) => grantCommand(installation, namespace, right));
}

/** Those that it gets in a tenant's namespace, by binding the chart's ClusterRole there. */
export async function checkTenantRights(installation: Installation, { cluster, tenant }: Sample): Promise<Finding[]> {
  const { settings } = installation;
  const role = settings.tenants.release?.clusterRole;
  if (!settings.tenants.enabled || !role) return [];
  const subject = "tenants' RBAC";
  if (!tenant) return [{ level: "skip", subject, message: "there is no tenant's namespace to ask about" }];
  const scope = { namespace: cluster.namespace, rights: rightsNeeded(settings).tenant };
  const fix = `upgrade the release, whose ClusterRole ${role} grants that to the data plane's service account`;
  return review(installation, subject, [scope], () => fix);
}

async function review(
  { cluster, serviceAccount }: Installation,
  subject: string,
  scopes: { namespace: string; rights: Right[] }[],
  fixFor: (namespace: string, right: Right) => string,
): Promise<Finding[]> {
  const who = serviceAccount ? `${serviceAccount.namespace}:${serviceAccount.name}` : "the current user";
  const findings: Finding[] = [];
  try {
    for (const { namespace, rights } of scopes) {
      for (const right of rights) {
        const { group, resource, verbs, names = [undefined] } = right;
        const mayAll = async (verb: string) => {
          const ask = (name?: string) =>
            isAllowed(cluster.in(namespace), { group, resource, verb, name }, serviceAccount);
          return (await Promise.all(names.map(ask))).every(Boolean);
        };
        const allowed = await Promise.all(verbs.map(mayAll));
        const missing = verbs.filter((_, index) => !allowed[index]);
        if (missing.length === 0) continue;
        const message = `${who} cannot ${missing.join(", ")} ${qualified(right)} ${placeOf(namespace)}`;
        findings.push({ level: "fail", subject, message, fix: fixFor(namespace, right) });
      }
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const fix = "run doctor as a cluster administrator, or with that account's own credentials";
    return [{ level: "skip", subject, message: `you may not review the rights of ${who}`, fix }];
  }
  if (findings.length > 0) return findings;
  const places = scopes.map(({ namespace }) => placeOf(namespace)).join(" and ");
  return [{ level: "ok", subject, message: `${who} has all that the data plane needs ${places}` }];
}

function placeOf(namespace: string): string {
  return namespace === ALL_NAMESPACES ? "across the cluster" : `in ${namespace}`;
}

function qualified({ group, resource }: Right): string {
  return group ? `${resource}.${group}` : resource;
}

function grantCommand({ serviceAccount }: Installation, namespace: string, right: Right): string {
  const { verbs, names = [] } = right;
  const role = `flyte-apps-${qualified(right).replace(/\W/g, "-")}-${verbs[0]}`;
  const holder = serviceAccount
    ? `--serviceaccount ${serviceAccount.namespace}:${serviceAccount.name}`
    : "--user USER_NAME";
  const [create, kind] =
    namespace === ALL_NAMESPACES ? ["kubectl create", "clusterrole"] : [`kubectl -n ${namespace} create`, "role"];
  const rule = [
    `--verb ${verbs.join()} --resource ${qualified(right)}`,
    ...names.map((name) => `--resource-name ${name}`),
  ];
  return `${create} ${kind} ${role} ${rule.join(" ")} && ${create} ${kind}binding ${role} --${kind} ${role} ${holder}`;
}
