import { hasStatus } from "@flyte-apps/kube";
import { quote } from "@flyte-apps/shared";
import { parse } from "yaml";
import { type Finding, type Installation, patchCommand } from "./check.ts";

const NEEDED_TEMPLATE = "{{.Name}}.{{.Domain}}";
const STOCK_TEMPLATE = "{{.Name}}.{{.Namespace}}.{{.Domain}}";

type Data = Record<string, string>;

/** Whether the URLs that we report are those that Knative routes. */
export async function checkDomain(installation: Installation): Promise<Finding[]> {
  const { cluster, settings, knativeNamespace } = installation;
  const subject = "domain";
  if (!settings.baseDomain) {
    const fix = "set internalApps.baseDomain to a domain whose wildcard DNS record points at Knative's gateway";
    return [{ level: "warn", subject, message: "no base domain is set, so apps have no public URL", fix }];
  }
  const read = async (name: string) => {
    const path = `/api/v1/namespaces/${knativeNamespace}/configmaps/${name}`;
    return (await cluster.request<{ data?: Data }>("get", "configmaps", { method: "GET", path })).data ?? {};
  };
  try {
    return [
      judgeTemplate(installation, await read("config-network")),
      judgeDomain(installation, settings.baseDomain, await read("config-domain")),
    ];
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    const fix =
      error.status === 403
        ? `run doctor as a user who can get ConfigMaps in ${knativeNamespace}`
        : "name Knative's namespace with --knative-namespace";
    return [{ level: "skip", subject, message: `cannot read Knative's settings: ${error.message}`, fix }];
  }
}

function judgeTemplate(installation: Installation, network: Data): Finding {
  const subject = "domain template";
  const template = network["domain-template"] ?? network.domainTemplate ?? STOCK_TEMPLATE;
  if (template.replace(/\s/g, "") === NEEDED_TEMPLATE) return { level: "ok", subject, message: NEEDED_TEMPLATE };
  return {
    level: "fail",
    subject,
    message: `it is ${quote(template)}, but public URLs need ${NEEDED_TEMPLATE}`,
    fix: patchCommand(installation, "config-network", { "domain-template": NEEDED_TEMPLATE }),
  };
}

function judgeDomain(installation: Installation, baseDomain: string, { _example, ...domains }: Data): Finding {
  const subject = "domain";
  const selectors = new Map(Object.entries(domains).map(([domain, rule]) => [domain, selectorOf(rule)]));
  const own = selectors.get(baseDomain);
  // Every app has this label, and a domain whose selector matches wins over one with none.
  const selector = 'selector:\n  flyte.org/app-managed: "true"\n';
  const fix = patchCommand(installation, "config-domain", { [baseDomain]: selector });
  if (!own) return { level: "fail", subject, message: `Knative does not serve ${baseDomain}`, fix };
  if (own.some(([key, value]) => key !== "flyte.org/app-managed" || value !== "true")) {
    return { level: "warn", subject, message: `Knative gives ${baseDomain} only to apps with certain labels`, fix };
  }
  const rival = selectors.keys().find((domain) => domain !== baseDomain && selectors.get(domain)?.length === 0);
  if (own.length === 0 && rival) {
    const message = `Knative has another default domain, ${quote(rival)}, which apps may get instead`;
    return { level: "warn", subject, message, fix };
  }
  return { level: "ok", subject, message: `Knative serves apps under ${baseDomain}` };
}

function selectorOf(rule: string): [string, unknown][] {
  return Object.entries(parse(rule, { schema: "failsafe", logLevel: "silent" })?.selector ?? {});
}
