import { listAll, type ObjectMeta } from "@flyte-apps/kube";
import { messageOf } from "@flyte-apps/shared";
import { prometheusSource } from "../figures/prometheus.ts";
import { ourServices, whereAppsLie } from "./apps.ts";
import { type Finding, type Installation, patchCommand } from "./check.ts";
import { judgeKnativeSettings } from "./knative-settings.ts";

const subject = "Prometheus";
const WINDOW_MS = 3_600_000;
/** Each costs Prometheus five queries. */
const MAX_REVISIONS = 20;

/** Whether canaries can be judged by their requests. */
export async function checkPrometheus(installation: Installation): Promise<Finding[]> {
  const { prometheus, gatewayReports } = installation.settings;
  if (prometheus.url) return [await checkQueries(installation), ...(await checkRequestMetrics(installation))];
  if (gatewayReports)
    return [{ level: "ok", subject, message: "none is set, and the gateway's counts judge canaries" }];
  const message = "none is set and no gateway counts requests, so a canary waits until someone promotes or aborts it";
  const fix = "turn the gate on, or set config.internalApps.prometheus.url in the chart's values";
  return [{ level: "warn", subject, message, fix }];
}

async function checkQueries(installation: Installation): Promise<Finding> {
  const source = prometheusSource(installation.settings);
  const running = await runningRevisions(installation).catch(() => []);
  const end = Date.now();
  try {
    // With no Revision to ask about, the queries are still tried.
    for (const { name, namespace } of running.length > 0 ? running : [{ name: "none" }]) {
      const figures = await source?.(name, { namespace, windowMs: WINDOW_MS, start: end, end, stepMs: 1000 });
      if (figures?.size) return { level: "ok", subject, message: "it has figures for apps' requests" };
    }
  } catch (error) {
    const fix = "check internalApps.prometheus, and run doctor where its url can be reached";
    return { level: "warn", subject, message: `${messageOf(error)}, so it cannot judge canaries`, fix };
  }
  if (running.length === 0)
    return { level: "skip", subject, message: "it takes the queries, but no running app was found to ask about" };
  const message = "it has no running app's request of the last hour, so it may have no figures for a canary";
  return { level: "warn", subject, message, fix: "call an app, or have Prometheus scrape port 9091 of apps' pods" };
}

async function runningRevisions(installation: Installation): Promise<ObjectMeta[]> {
  const withApps = await Array.fromAsync(ourServices(installation), ({ metadata }) => metadata.namespace);
  const namespaces = new Set([installation.settings.namespace, ...withApps]);
  const running: ObjectMeta[] = [];
  for await (const { metadata, status } of listAll(whereAppsLie(installation), "revisions", {})) {
    if (status?.desiredReplicas && namespaces.has(metadata.namespace)) running.push(metadata);
    if (running.length === MAX_REVISIONS) break;
  }
  return running;
}

function checkRequestMetrics(installation: Installation): Promise<Finding[]> {
  const subject = "request metrics";
  return judgeKnativeSettings(installation, subject, async (read) => {
    const protocol = (await read("config-observability"))["request-metrics-protocol"] ?? "none";
    if (protocol !== "none") return [{ level: "ok", subject, message: `apps' pods give them, by ${protocol}` }];
    const fix = patchCommand(installation, "config-observability", { "request-metrics-protocol": "prometheus" });
    return [{ level: "warn", subject, message: "apps' pods give none, so the default queries find nothing", fix }];
  });
}
