import type { IncomingHttpHeaders } from "node:http";
import { GatewayError } from "./gateway-error.ts";

const LOOPBACK = /^(?:(?:([a-z0-9.-]+)\.)?localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/;
const CLUSTER_HOST = /^([a-z0-9-]+)\.([a-z0-9-]+)(?:\.svc(?:\.cluster\.local)?)?$/;

/** What a host says of a KService. */
export interface ServiceHost {
  /** The KService's name, or one of its tags before that. */
  label: string;
  /** A public host names none. */
  namespace?: string;
}

/** Reads the three forms of a cluster-local host that Knative knows. */
export function parseClusterHost(host: string): Required<ServiceHost> {
  const [, label, namespace] = CLUSTER_HOST.exec(host) ?? [];
  if (!label || !namespace) throw new GatewayError(404, `${host} is not of the form NAME.NAMESPACE.svc.`);
  return { label, namespace };
}

/**
 * The part of a request's host before `.localhost`, which names a KService unless a check says otherwise. Refusing
 * other hosts and origins keeps web pages from reaching local apps.
 */
export function localNameOf({ host = "", origin }: IncomingHttpHeaders): string {
  const match = LOOPBACK.exec(host.toLowerCase());
  if (!match) throw new GatewayError(403, "The local gateway answers only to names under localhost.");
  if (origin !== undefined && !LOOPBACK.test(URL.parse(origin)?.host ?? "")) {
    throw new GatewayError(403, "The local gateway takes no requests from pages of other sites.");
  }
  if (!match[1]) throw new GatewayError(404, "Apps are at http://{name}-{project}-{domain}.localhost on this port.");
  return match[1];
}
