import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { get as getPlain, type IncomingMessage } from "node:http";
import { get as getSecure } from "node:https";
import { text } from "node:stream/consumers";
import { hasStatus } from "@flyte-apps/kube";
import { NO_APP_TEXT } from "@flyte-apps/server";
import { appKey, messageOf } from "@flyte-apps/shared";
import { currentExposure } from "../model/stored/exposure.ts";
import { urlAt } from "../model/stored/names.ts";
import { storedId } from "../model/stored/stored-app.ts";
import { ourServices } from "./apps.ts";
import { type Finding, type Installation, someOf, unlessForbidden } from "./check.ts";
import { knativeLocalGateway, releaseDeployments } from "./release-deployments.ts";

export async function checkGate(installation: Installation): Promise<Finding[]> {
  const { gate, baseDomain, publicRoutes } = installation.settings;
  if (!gate.enabled) {
    const message =
      publicRoutes === "all"
        ? "it is off and internalApps.publicRoutes is all, so only your own ingress can ask for a login"
        : "it is off, so an app without allow_anonymous has no URL";
    return baseDomain ? [{ level: "warn", subject: "gate", message, fix: "set it up as docs/gate.md describes" }] : [];
  }
  return [
    await checkWayIn(installation),
    await unlessForbidden("gateway", () => checkGateway(installation)),
    await unlessForbidden("public routes", () => checkClosed(installation)),
  ];
}

/** Asks for an app that cannot exist. The gate's own answer shows that DNS, TLS, the gateway and its check all work. */
async function checkWayIn({ settings, gateway }: Installation): Promise<Finding> {
  const subject = "gate";
  if (!settings.baseDomain)
    return { level: "fail", subject, message: "it has no hosts", fix: "set internalApps.baseDomain" };
  const url = new URL(urlAt(`doctor-${randomUUID()}.${settings.baseDomain}`, settings));
  const target = gateway ? `${url.protocol}//${gateway}` : url;
  const options = {
    headers: { host: url.host },
    servername: url.hostname,
    agent: false,
    signal: AbortSignal.timeout(10_000),
  };
  const where = gateway ?? `*.${settings.baseDomain}`;
  try {
    const request = (url.protocol === "https:" ? getSecure : getPlain)(target, options);
    const [answer] = (await once(request, "response")) as [IncomingMessage];
    if ((await text(answer)).trim() === NO_APP_TEXT) return { level: "ok", subject, message: `it answers at ${where}` };
    const fix =
      answer.statusCode === 502
        ? "see that the gateway can reach the control plane"
        : "point the domain at the chart's gateway, and remove gateway.fallback";
    return {
      level: "fail",
      subject,
      message: `something else answers at ${where}, with status ${answer.statusCode}`,
      fix,
    };
  } catch (error) {
    const fix = "check the domain's DNS and the gateway's certificate, or name the gateway with --gateway";
    return { level: "fail", subject, message: `cannot reach ${where}: ${messageOf(error)}`, fix };
  }
}

/** The gate's answers do not show whether the gateway can reach Knative, so this looks its Service up. */
async function checkGateway({ cluster, serviceAccount }: Installation): Promise<Omit<Finding, "subject">> {
  if (!serviceAccount) return { level: "skip", message: "its namespace is not known", fix: "give --service-account" };
  const address = knativeLocalGateway(await releaseDeployments(cluster, serviceAccount.namespace));
  if (!address)
    return {
      level: "warn",
      message: `${serviceAccount.namespace} has no gateway of the chart`,
      fix: "upgrade the release with the gate on",
    };
  const [, name, namespace] = /^([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b/.exec(address) ?? [];
  if (!name) return { level: "skip", message: `it passes requests to ${address}, which is no Service's name` };
  try {
    await cluster.request("get", "services", {
      method: "GET",
      path: `/api/v1/namespaces/${namespace}/services/${name}`,
    });
    return { level: "ok", message: `it passes requests to ${address}` };
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    const fix = "set gateway.knativeLocalGateway to the cluster-local gateway of Knative's networking layer";
    return { level: "fail", message: `it passes requests to ${address}, which does not exist`, fix };
  }
}

async function checkClosed(installation: Installation): Promise<Omit<Finding, "subject">> {
  const open: string[] = [];
  for await (const service of ourServices(installation)) {
    const id = storedId(service);
    if (id && currentExposure(service) === "public") open.push(appKey(id));
  }
  if (open.length === 0) return { level: "ok", message: "no app has a route at Knative's public gateway" };
  const message = `${open.length} can be reached without the gate: ${someOf(open)}`;
  return installation.settings.publicRoutes === "none"
    ? { level: "fail", message, fix: "run the data plane with apps.gate.enabled too; it then closes them" }
    : { level: "warn", message, fix: "remove internalApps.publicRoutes once DNS leads to the gate" };
}
