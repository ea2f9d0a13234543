import { ALL_NAMESPACES, hasStatus } from "@flyte-apps/kube";
import { appKey } from "@flyte-apps/shared";
import { storedId } from "../model/stored/stored-app.ts";
import { namespaceOf } from "../model/tenancy.ts";
import { mappedTenants, mappingProblems } from "../tenants/mappings.ts";
import { isMarked } from "../tenants/marks.ts";
import { otherEgressPolicies } from "../tenants/namespaces.ts";
import { HOME_WALL_NAME, POD_SECURITY_LABEL } from "../tenants/shape.ts";
import { ourServices } from "./apps.ts";
import { type Finding, type Installation, someOf, unlessForbidden } from "./check.ts";

/** On the chart's policies for Knative's pods. */
const GUARD_LABEL = "flyte.org/guards";

type Verdict = Omit<Finding, "subject">;

/** What could leave tenants less apart than they seem, and takes no probe to see. */
export async function checkTenants(installation: Installation): Promise<Finding[]> {
  const { settings } = installation;
  if (!settings.tenants.enabled) return [];
  const fix = "name a namespace that holds only what that tenant may have";
  const findings = mappingProblems(settings).map(
    (message): Finding => ({ level: "fail", subject: "tenants", message, fix }),
  );
  findings.push(await unlessForbidden("home namespace", () => checkHome(installation)));
  const role = settings.tenants.release?.clusterRole;
  if (role) findings.push(await unlessForbidden("fence", () => checkFence(installation, role)));
  if (role && settings.tenants.network.enabled)
    findings.push(await unlessForbidden("Knative's walls", () => checkKnativeGuards(installation)));
  for (const name of mappedTenants(settings).keys())
    findings.push(await unlessForbidden(`namespace ${name}`, () => checkMapped(installation, name)));
  return [...findings, await unlessForbidden("apps to move", () => checkMoves(installation))];
}

async function checkHome({ cluster }: Installation): Promise<Verdict> {
  const { namespace } = cluster;
  if (await cluster.get("namespaces", namespace)) return { level: "ok", message: namespace };
  return { level: "fail", message: `${namespace} does not exist`, fix: `kubectl create namespace ${namespace}` };
}

async function checkFence({ cluster }: Installation, name: string): Promise<Verdict> {
  try {
    for (const resource of ["validatingadmissionpolicies", "validatingadmissionpolicybindings"]) {
      const path = `/apis/admissionregistration.k8s.io/v1/${resource}/${name}`;
      await cluster.request("get", resource, { method: "GET", path });
    }
    return { level: "ok", message: "the data plane can give itself rights only in tenants' namespaces" };
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    const message = "nothing confines the data plane's RoleBindings, so whoever takes it over can read any Secret";
    return { level: "warn", message, fix: "upgrade the release on Kubernetes 1.30 or later" };
  }
}

async function checkKnativeGuards({ cluster }: Installation): Promise<Verdict> {
  const { items } = await cluster.in(ALL_NAMESPACES).list("networkpolicies", { labels: { [GUARD_LABEL]: true } });
  const guarded = new Set<string | undefined>();
  for (const { metadata, spec } of items) {
    const pods = await cluster.in(metadata.namespace ?? "").list("pods", { labels: spec.podSelector.matchLabels });
    if (pods.items.length > 0) guarded.add(metadata.labels?.[GUARD_LABEL]);
  }
  const open = ["gateway", "activator"].filter((part) => !guarded.has(part));
  if (open.length === 0) return { level: "ok", message: "its gateway and activator refuse tenants' pods" };
  const message = `no policy of ours guards its ${open.join(" or ")}, so a new pod may reach every app until its own walls are up`;
  return {
    level: "warn",
    message,
    fix: "set networkPolicy.knative in the chart's values, as docs/network.md describes",
  };
}

async function checkMapped({ cluster, settings }: Installation, name: string): Promise<Verdict> {
  const namespace = await cluster.get("namespaces", name);
  if (!namespace) return { level: "ok", message: "it does not exist yet" };
  const level = namespace.metadata.labels?.[POD_SECURITY_LABEL];
  if (!level && !isMarked(namespace, settings)) {
    const fix = `kubectl label namespace ${name} ${POD_SECURITY_LABEL}=baseline`;
    return { level: "warn", message: "it is your own, and has no Pod Security level", fix };
  }
  const policies = await otherEgressPolicies(cluster.in(name), settings);
  if (policies.length === 0) return { level: "ok", message: `its Pod Security level is ${level}` };
  const message = `whatever its egress policies ${someOf(policies)} allow is open to apps too`;
  return { level: "warn", message, fix: "see that they do not select apps' pods, or allow nothing of Knative's" };
}

async function checkMoves(installation: Installation): Promise<Verdict> {
  const { cluster, settings } = installation;
  const due: string[] = [];
  let anyAtHome = false;
  for await (const service of ourServices(installation)) {
    const id = storedId(service);
    if (!id || service.metadata.namespace === namespaceOf(id, settings)) continue;
    due.push(appKey(id));
    anyAtHome ||= service.metadata.namespace === settings.namespace;
  }
  if (due.length === 0) return { level: "ok", message: "every app is in its tenant's namespace" };
  const isUnwalled = anyAtHome && !(await cluster.get("networkpolicies", HOME_WALL_NAME));
  const reach = isUnwalled ? `. No wall of ours keeps those in ${settings.namespace} from tenants' apps` : "";
  const message = `${due.length} outside their tenants' namespaces: ${someOf(due, 20)}${reach}`;
  return { level: "warn", message, fix: "flyte-apps move --all" };
}
