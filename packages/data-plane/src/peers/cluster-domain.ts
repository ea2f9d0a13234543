import { readFileSync } from "node:fs";

const USUAL_DOMAIN = "cluster.local";

/**
 * Completes a host that ends in `.svc`. A pod's resolver does that by its search list, but not for the target of an
 * ExternalName Service. The kubelet writes the cluster's domain into that list, which is where Knative finds it too.
 */
export function fullHost(host: string, resolverSettings = readResolverSettings()): string {
  if (!host.endsWith(".svc")) return host;
  const searched = /^search\s(.*)$/m.exec(resolverSettings)?.[1]?.split(/\s+/) ?? [];
  const domain = searched.findLast((suffix) => suffix.startsWith("svc."))?.replace(/^svc\.|\.$/g, "");
  return `${host}.${domain || USUAL_DOMAIN}`;
}

function readResolverSettings(): string {
  try {
    return readFileSync("/etc/resolv.conf", "utf8");
  } catch {
    return "";
  }
}
