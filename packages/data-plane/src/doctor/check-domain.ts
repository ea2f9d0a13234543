import { quote } from "@flyte-apps/shared";
import { parse } from "yaml";
import { type Finding, type Installation, patchCommand } from "./check.ts";
import { judgeKnativeSettings, type KnativeSettings } from "./knative-settings.ts";

const NEEDED_TEMPLATE = "{{.Name}}.{{.Domain}}";
const STOCK_TEMPLATE = "{{.Name}}.{{.Namespace}}.{{.Domain}}";

/** Whether the URLs that we report are those that Knative routes. */
export async function checkDomain(installation: Installation): Promise<Finding[]> {
  const { baseDomain } = installation.settings;
  const subject = "domain";
  if (!baseDomain) {
    const fix = "set internalApps.baseDomain to a domain whose wildcard DNS record points at Knative's gateway";
    return [{ level: "warn", subject, message: "no base domain is set, so apps have no public URL", fix }];
  }
  return judgeKnativeSettings(installation, subject, async (read) => [
    judgeTemplate(installation, await read("config-network")),
    judgeDomain(installation, baseDomain, await read("config-domain")),
  ]);
}

function judgeTemplate(installation: Installation, network: KnativeSettings): Finding {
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

function judgeDomain(
  installation: Installation,
  baseDomain: string,
  { _example, ...domains }: KnativeSettings,
): Finding {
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
