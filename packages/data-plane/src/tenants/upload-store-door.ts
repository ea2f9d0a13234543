import { isIP } from "node:net";
import type { CoreService } from "@flyte-apps/kube";
import type { Settings } from "../config.ts";
import { allowed, type EgressRule } from "./walls.ts";

function endpointOf({ uploads }: Settings) {
  if (!uploads.bucket || !uploads.endpoint) return undefined;
  const { hostname, port, protocol } = new URL(uploads.endpoint);
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || (protocol === "http:" ? 80 : 443) };
}

/** The Service that `uploads.endpoint` may name. */
export function uploadStoreService(settings: Settings): { name: string; namespace: string } | undefined {
  const [, name, namespace] =
    /^([a-z0-9-]+)\.([a-z0-9-]+)(?:\.svc(?:\..*)?)?$/.exec(endpointOf(settings)?.host ?? "") ?? [];
  return name && namespace ? { name, namespace } : undefined;
}

/**
 * Lets apps with an identity of their own reach a store inside the walls' closed ranges. It opens one port, since a store's other
 * ports, such as SeaweedFS's filer, may ask for no key.
 */
export function doorToUploadStore(settings: Settings, service: CoreService | undefined): EgressRule[] {
  const endpoint = endpointOf(settings);
  if (!endpoint) return [];
  const { host, port } = endpoint;
  if (isIP(host)) return allowed([{ cidr: `${host}/${isIP(host) === 4 ? 32 : 128}`, ports: [String(port)] }]);
  if (!service?.spec.selector || Object.keys(service.spec.selector).length === 0) return [];
  const { selector, ports = [], clusterIP } = service.spec;
  // Policies see the pod's port, to which all but a headless Service translate their own.
  const served = ports.find((entry) => entry.port === port && entry.protocol !== "UDP");
  const podPort = clusterIP === "None" ? port : served && (served.targetPort ?? port);
  if (!podPort) return [];
  return allowed([{ namespace: service.metadata.namespace, podLabels: selector }]).map((rule) => ({
    ...rule,
    ports: [{ protocol: "TCP", port: podPort }],
  }));
}
