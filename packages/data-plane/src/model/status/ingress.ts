import type { KService } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { awaitedExposure, currentExposure, narrower, wantedExposure } from "../stored/exposure.ts";
import { heldHosts, hostList, isReservedHost } from "../stored/hosts.ts";
import { clusterHost, defaultHost, urlAt } from "../stored/names.ts";
import { previewTag, rolloutOf } from "../stored/rollout-state.ts";
import { isStopped } from "../stored/stored-app.ts";

/** How an app is reached, as its status and the gate need it. */
export function ingressOf(service: KService, spec: Spec, settings: Settings) {
  const { name } = service.metadata;
  const wanted = wantedExposure(spec, settings);
  const current = currentExposure(service);
  // A running app's labels are the truth, even if the spec or a setting has since come to say otherwise.
  const promised = isStopped(service.metadata) ? wanted : (awaitedExposure(service) ?? current);
  const hasUrl = promised === "public" || (promised === "gated" && settings.gate.enabled);
  const custom = heldHosts(service, spec, settings);
  const own = defaultHost(name, settings);
  const hosts = hasUrl ? [...new Set([...(own ? [own] : []), ...hostList(custom)])] : [];
  const urlOf = (host: string | undefined) => (hasUrl && host ? urlAt(host, settings) : "");
  const admitted = isStopped(service.metadata) || !settings.gate.enabled ? "hidden" : narrower(current, wanted);
  const upstreamHost = clusterHost(name, settings);
  const preview = previewOf(service, settings);
  const route = {
    hosts: hosts.filter((host) => !isReservedHost(host, settings)),
    upstreamHost,
    isOpen: admitted === "public",
    preview: preview?.host ? { host: preview.host, upstreamHost: preview.upstreamHost } : undefined,
  };

  const unheld = (["subdomain", "cname"] as const).filter(
    (field) => settings.gate.enabled && spec.ingress?.[field] && !custom[field],
  );
  const remarks = [
    preview && `Its preview is at ${preview.url}.`,
    exposureRemark(service, spec, settings),
    unheld.length > 0 &&
      `Not applied until it is deployed again: ${unheld.map((field) => `ingress.${field}`).join(", ")}.`,
  ];
  return {
    urls: {
      publicUrl: urlOf(custom.subdomain ?? own),
      cnameUrl: urlOf(custom.cname),
      vpcUrl: `http://${upstreamHost}`,
    },
    /** The default one first. */
    hosts,
    route: admitted === "hidden" ? undefined : route,
    remarks: remarks.filter((remark) => typeof remark === "string"),
  };
}

/** Where a held version answers. Knative gives its host the app's own visibility, so it is never more exposed. */
export function previewOf(service: KService, settings: Settings) {
  const state = rolloutOf(service);
  if (state?.phase !== "preview" || !state.since) return undefined;
  const tagged = service.status?.traffic?.find(({ tag }) => tag === previewTag(state));
  // Knative's settings say how a tag and a name are joined.
  const label = URL.parse(tagged?.url ?? "")?.hostname.split(".")[0];
  if (!label) return undefined;
  const exposure = currentExposure(service);
  const hasUrl = exposure === "public" || (exposure === "gated" && settings.gate.enabled);
  const host = hasUrl ? defaultHost(label, settings) : undefined;
  const upstreamHost = clusterHost(label, settings);
  return { host, upstreamHost, url: host ? urlAt(host, settings) : `http://${upstreamHost}` };
}

function exposureRemark(service: KService, spec: Spec, settings: Settings): string | undefined {
  if (isStopped(service.metadata)) return undefined;
  const current = currentExposure(service);
  if (current === "gated" && !settings.gate.enabled)
    return "It was behind the gate, which is off, so it has no URL. A restart would open it with no login.";
  if (current !== "public" || (spec.securityContext?.allowAnonymous && !spec.ingress?.private)) return undefined;
  if (wantedExposure(spec, settings) !== "public")
    return settings.gate.enabled
      ? "It is public, and about to be closed."
      : "It should be private, but is public until it is restarted.";
  // Only this machine can reach a name under localhost.
  const isReachable = settings.baseDomain !== undefined && settings.baseDomain !== "localhost";
  return isReachable
    ? "It does not allow anonymous callers, but its URL asks for no login, as apps.gate.enabled is off."
    : undefined;
}
