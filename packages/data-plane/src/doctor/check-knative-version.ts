import type { KubeObject } from "@flyte-apps/kube";
import type { Finding, Installation } from "./check.ts";
import { judgeKnativeSettings } from "./knative-settings.ts";

const subject = "Knative's version";

/** Since this release Knative follows a change to a Revision's `min-scale`. */
const SCALES_CANARIES = "1.21.0";
/** Earlier sidecars name their metrics differently, and those of 1.19.0 serve them on the wrong port. */
const HAS_DEFAULT_METRICS = "1.19.1";

/** Whether Knative is new enough for canaries. A release puts its version on every ConfigMap. */
export function checkKnativeVersion(installation: Installation): Promise<Finding[]> {
  const { cluster, knativeNamespace, settings } = installation;
  return judgeKnativeSettings(installation, subject, async () => {
    const path = `/api/v1/namespaces/${knativeNamespace}/configmaps/config-autoscaler`;
    const { metadata } = await cluster.request<KubeObject>("get", "configmaps", { method: "GET", path });
    return judgeVersion(metadata.labels?.["app.kubernetes.io/version"] ?? "", Boolean(settings.prometheus.url));
  });
}

export function judgeVersion(label: string, hasPrometheus: boolean): Finding[] {
  const version = /^v?(\d+\.\d+\.\d+)/.exec(label)?.[1];
  if (!version) {
    const message = `its ConfigMaps name no release; canaries need ${SCALES_CANARIES} or later to be scaled up`;
    return [{ level: "skip", subject, message }];
  }
  const isBefore = (other: string) => version.localeCompare(other, "en", { numeric: true }) < 0;
  if (!isBefore(SCALES_CANARIES)) return [{ level: "ok", subject, message: version }];
  const fix = `upgrade Knative Serving to ${SCALES_CANARIES} or later`;
  const cannotScale = `${version} cannot scale a canary up before it gets a larger share of the traffic`;
  const findings: Finding[] = [{ level: "warn", subject, message: cannotScale, fix }];
  if (hasPrometheus && isBefore(HAS_DEFAULT_METRICS)) {
    const message = `${version} is too old for the default Prometheus queries, which need ${HAS_DEFAULT_METRICS}`;
    findings.push({ level: "warn", subject, message, fix: `${fix}, or set internalApps.prometheus.queries` });
  }
  return findings;
}
