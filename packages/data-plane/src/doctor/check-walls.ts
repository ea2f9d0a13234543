import { ClusterError } from "@flyte-apps/kube";
import { FIGURES_PORT } from "../tenants/walls.ts";
import type { Finding, Installation } from "./check.ts";
import { ProbeFailure, ProbePods } from "./probe-pods.ts";
import { knativeLocalGateway, releaseDeployments } from "./release-deployments.ts";
import type { Sample } from "./sample-namespace.ts";

const subject = "walls";
/** Where Knative's sidecar takes an app's requests. */
const APP_PORT = 8012;

interface Targets {
  /** A port of a walled pod that admits only Knative. */
  app: string;
  /** A port of the same pod that admits Prometheus. */
  figures: string;
  /** Knative's gateway and activator, which lead to every app, and its webhook, which only an egress policy closes. */
  knative: string[];
  /** What apps need. */
  gateway: string;
  api?: string;
}

type States = Map<string, string>;

/**
 * Many clusters accept network policies and enforce none. So one pod connects from outside a tenant's walls and one
 * from inside, and a closed road counts only if the first has shown that there is something at its end.
 */
export async function checkWalls(installation: Installation, sample: Sample): Promise<Finding[]> {
  const { cluster, settings, knativeNamespace } = installation;
  const { enabled, network, release } = settings.tenants;
  if (!enabled) return [];
  if (!network.enabled) {
    const fix = "remove internalApps.tenants.network.enabled, unless policies of your own keep tenants apart";
    return [{ level: "warn", subject, message: "tenants get no network policies", fix }];
  }
  if (sample.whyBorrowed) return [notProbed(sample.whyBorrowed)];
  if (!release || !settings.callGateway)
    return [notProbed("the configuration is not the chart's, so no image is known")];
  try {
    const deployments = await releaseDeployments(cluster, release.namespace, release.name);
    const dataPlane = deployments.find(({ spec }) => spec.template.spec.serviceAccountName === release.serviceAccount);
    const localGateway = knativeLocalGateway(deployments);
    if (!dataPlane?.status?.availableReplicas || !localGateway) return [notProbed("the release is not running")];
    const pods = new ProbePods(dataPlane.spec.template.spec);
    try {
      await pods.copyPullSecrets(cluster.in(release.namespace), sample.cluster);
      const listener = await pods.listen(sample.cluster, [APP_PORT, FIGURES_PORT]);
      const targets = {
        app: `${listener}:${APP_PORT}`,
        figures: `${listener}:${FIGURES_PORT}`,
        knative: [localGateway, `activator-service.${knativeNamespace}.svc:80`, `webhook.${knativeNamespace}.svc:443`],
        gateway: `${settings.callGateway}:80`,
        api: settings.apiUrl && hostAndPort(settings.apiUrl),
      };
      const { app, figures, knative, gateway, api } = targets;
      const outside = await pods.connect(cluster.in(release.namespace), { open: [figures, ...knative], closed: [app] });
      const needed = api ? [gateway, api] : [gateway];
      const inside = await pods.connect(sample.cluster, { open: needed, closed: [figures, ...knative] });
      return [judgeWalls(targets, outside, inside), judgeDoors(targets, inside)];
    } finally {
      await pods.deleteAll();
    }
  } catch (error) {
    if (!(error instanceof ProbeFailure || error instanceof ClusterError)) throw error;
    return [notProbed(error.message)];
  }
}

function judgeWalls({ app, figures, knative }: Targets, outside: States, inside: States): Finding {
  const leaks = knative.filter((target) => inside.get(target) === "open");
  if (outside.get(app) === "open" || inside.get(figures) === "open") {
    const message = "a walled pod took a connection that its policy forbids, so tenants can reach each other";
    const fix = "turn on network policies in the cluster's network plugin, or install one that enforces them";
    return { level: "fail", subject, message, fix };
  }
  if (leaks.length > 0) {
    const message = `a walled pod reached ${leaks.join(" and ")}, so its way into the cluster is not closed`;
    const fix =
      "add the cluster's pod and Service ranges to internalApps.tenants.network.closedRanges, and see that no entry of `allow` covers them";
    return { level: "fail", subject, message, fix };
  }
  const unproven = [figures, ...knative].filter((it) => outside.get(it) !== "open" || inside.get(it) !== "closed");
  if (unproven.length > 0)
    return notProbed(
      `${unproven.join(" and ")} could not be resolved, or not be reached from outside the walls either`,
    );
  return { level: "ok", subject, message: "a walled pod reaches no other pod, nor Knative's gateway or activator" };
}

function judgeDoors({ gateway, api }: Targets, inside: States): Finding {
  const subject = "doors";
  if (inside.get(gateway) === "unresolved") {
    const fix =
      "if the cluster's DNS pods listen on another port than 53, add it to internalApps.tenants.network.allow";
    return { level: "fail", subject, message: `a walled pod cannot resolve ${gateway}`, fix };
  }
  if (inside.get(gateway) !== "open") {
    const fix = "see that the gateway's pods are ready, and that no policy of yours shuts apps out of their port 8081";
    return {
      level: "fail",
      subject,
      message: `a walled pod cannot reach ${gateway}, so apps cannot call each other`,
      fix,
    };
  }
  if (api && inside.get(api) !== "open") {
    const fix = "add its Ingress controller to internalApps.tenants.network.allow, or apps to networkPolicy.apiFrom";
    return { level: "warn", subject, message: `a walled pod cannot reach the API at ${api}`, fix };
  }
  return { level: "ok", subject, message: `a walled pod reaches DNS${api ? ", the API" : ""} and the gateway` };
}

function notProbed(why: string): Finding {
  return { level: "skip", subject, message: `it is not known whether network policies are enforced: ${why}` };
}

function hostAndPort(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "http:" ? 80 : 443)}`;
}
