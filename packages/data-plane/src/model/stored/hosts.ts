import { hash } from "node:crypto";
import { Code, ConnectError } from "@connectrpc/connect";
import { DNS_LABEL, DNS_SUBDOMAIN, type KService } from "@flyte-apps/kube";
import { invalid } from "@flyte-apps/shared";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import type { MetadataPatch } from "./key-patch.ts";

/** The hosts that an app has beside its default one. */
export interface CustomHosts {
  subdomain?: string;
  cname?: string;
}

export const HOST_LABEL_PREFIX = "host.flyte.org/";

/** The label of the KService that holds a host. A host can be too long for a label, so this has its digest. */
export function hostLabel(host: string): string {
  return HOST_LABEL_PREFIX + hash("sha256", host).slice(0, 32);
}

/** The gate serves them, and so does the gateway of `dev`, whose domain is localhost. */
export function servesCustomHosts({ gate, baseDomain }: Settings): boolean {
  return gate.enabled || baseDomain === "localhost";
}

export function hostList({ subdomain, cname }: CustomHosts): string[] {
  return [...new Set([subdomain, cname].flatMap((host) => host ?? []))];
}

/** The hosts that a spec asks for. Throws for one that no app may have. */
export function requestedHosts(spec: Spec, settings: Settings): CustomHosts {
  return { subdomain: requested("subdomain", spec, settings), cname: requested("cname", spec, settings) };
}

/** The hosts that a spec asks for, that today's settings allow, and that its KService holds. */
export function heldHosts({ metadata }: KService, spec: Spec, settings: Settings): CustomHosts {
  const held = (field: keyof CustomHosts) => {
    try {
      const host = requested(field, spec, settings);
      return host && metadata.labels?.[hostLabel(host)] ? host : undefined;
    } catch {
      // It was stored while the gate was off, or under other settings.
      return undefined;
    }
  };
  return { subdomain: held("subdomain"), cname: held("cname") };
}

/** Takes these hosts and gives up all others. Empty if the KService holds just these. */
export function hostKeys(hosts: string[], current: KService | undefined): Required<Pick<MetadataPatch, "labels">> {
  const held = Object.keys(current?.metadata.labels ?? {}).filter((key) => key.startsWith(HOST_LABEL_PREFIX));
  const wanted = hosts.map(hostLabel);
  const dropped = held.filter((key) => !wanted.includes(key)).map((key) => [key, null]);
  const added = wanted.filter((key) => !held.includes(key)).map((key) => [key, "true"]);
  return { labels: Object.fromEntries([...dropped, ...added]) };
}

export function isReservedHost(host: string, { reservedHosts, baseDomain, apiUrl, gate }: Settings): boolean {
  const ours = [apiUrl, gate.loginUrl].map((url) => URL.parse(url ?? "")?.hostname);
  return [...reservedHosts, baseDomain, ...ours].includes(host);
}

function requested(field: keyof CustomHosts, { ingress }: Spec, settings: Settings): string | undefined {
  const given = ingress?.[field].toLowerCase();
  if (!given || !servesCustomHosts(settings)) return undefined;
  return field === "subdomain" ? subdomainHost(given, settings) : cnameHost(given.replace(/\.$/, ""), settings);
}

function subdomainHost(label: string, settings: Settings): string {
  const field = "spec.ingress.subdomain";
  if (!DNS_LABEL.test(label)) throw invalid(field, "must be at most 63 letters, digits and inner hyphens", label);
  if (!settings.baseDomain)
    throw new ConnectError(`${field}: needs internalApps.baseDomain, which is not set`, Code.FailedPrecondition);
  return unreserved(`${label}.${settings.baseDomain}`, field, settings);
}

function cnameHost(host: string, settings: Settings): string {
  const field = "spec.ingress.cname";
  const { customDomains } = settings;
  if (!DNS_SUBDOMAIN.test(host)) throw invalid(field, "must be a host name, without scheme, port or path", host);
  if (!customDomains.some((domain) => `.${host}`.endsWith(`.${domain}`))) {
    const allowed = customDomains.length > 0 ? `which has ${customDomains.join(", ")}` : "which is empty";
    throw new ConnectError(
      `${field}: ${host} is not within internalApps.customDomains, ${allowed}`,
      Code.FailedPrecondition,
    );
  }
  return unreserved(host, field, settings);
}

function unreserved(host: string, field: string, settings: Settings): string {
  if (isReservedHost(host, settings)) throw invalid(field, "is a host of flyte-apps itself", host);
  return host;
}
