import type { KService } from "@flyte-apps/kube";
import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { audienceOf } from "../stored/audience.ts";
import {
  awaitedExposure,
  currentExposure,
  type Exposure,
  exposureFor,
  givesUrl,
  narrower,
} from "../stored/exposure.ts";
import { heldHosts, hostList, isReservedHost, servesCustomHosts } from "../stored/hosts.ts";
import { clusterHost, defaultHost, urlAt } from "../stored/names.ts";
import { previewTag, rolloutOf } from "../stored/rollout-state.ts";
import { isStopped } from "../stored/stored-app.ts";

/** How an app is reached, as its status and the gate need it. */
export function ingressOf(service: KService, spec: Spec, settings: Settings) {
  const { name } = service.metadata;
  const audience = audienceOf(spec);
  const wanted = exposureFor(audience, settings);
  const current = currentExposure(service);
  // A running app's labels are the truth, even if the spec or a setting has since come to say otherwise.
  const hasUrl = givesUrl(isStopped(service.metadata) ? wanted : (awaitedExposure(service) ?? current), settings);
  const custom = heldHosts(service, spec, settings);
  const own = defaultHost(name, settings);
  const hosts = hasUrl ? [...new Set([...(own ? [own] : []), ...hostList(custom)])] : [];
  const urlOf = (host: string | undefined) => (hasUrl && host ? urlAt(host, settings) : "");
  const admitted = isStopped(service.metadata) ? "hidden" : narrower(current, wanted);
  const upstreamHost = clusterHost(name, settings);
  const preview = previewOf(service, settings);
  const route = {
    hosts: hosts.filter((host) => !isReservedHost(host, settings)),
    upstreamHost,
    // An app that wants a login can have a public route while DNS moves to the gate, which then asks for that login.
    isOpen: admitted !== "gated" && (audience === "anyone" || !settings.gate.enabled),
    preview: preview?.host ? { host: preview.host, upstreamHost: preview.upstreamHost } : undefined,
  };

  const unheld = (["subdomain", "cname"] as const).filter(
    (field) => servesCustomHosts(settings) && spec.ingress?.[field] && !custom[field],
  );
  const remarks = [
    preview && `Its preview is at ${preview.url}.`,
    !isStopped(service.metadata) && whyNoUrl(awaitedExposure(service) ?? current, wanted, settings),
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
    route: givesUrl(admitted, settings) ? route : undefined,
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
  const host = givesUrl(currentExposure(service), settings) ? defaultHost(label, settings) : undefined;
  const upstreamHost = clusterHost(label, settings);
  return { host, upstreamHost, url: host ? urlAt(host, settings) : `http://${upstreamHost}` };
}

/** For an app that is not private and yet has no URL, where others have one. */
function whyNoUrl(exposure: Exposure, wanted: Exposure, settings: Settings): string | undefined {
  if (!settings.baseDomain || wanted === "hidden" || givesUrl(exposure, settings)) return undefined;
  if (givesUrl(wanted, settings))
    return "It has no URL under the settings of its last deploy. Deploy it again to give it one.";
  return wanted === "gated"
    ? "It has no URL, as it does not allow anonymous callers and there is no gate to ask for a login (apps.gate.enabled)."
    : "It has no URL, as the gate is off and internalApps.publicRoutes is none.";
}
