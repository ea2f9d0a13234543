import type { IncomingHttpHeaders } from "node:http";

/** An answer that the gateway gives in the app's place. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const LOOPBACK = /^(?:(?:([a-z0-9-]+)\.)?localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/;

/** The KService that a request is for. Refusing other hosts and origins keeps web pages from reaching local apps. */
export function addressee({ host = "", origin }: IncomingHttpHeaders): string {
  const match = LOOPBACK.exec(host.toLowerCase());
  if (!match) throw new Refusal(403, "The local gateway answers only to names under localhost.");
  if (origin !== undefined && !LOOPBACK.test(URL.parse(origin)?.host ?? "")) {
    throw new Refusal(403, "The local gateway takes no requests from pages of other sites.");
  }
  if (!match[1]) throw new Refusal(404, "Apps are at http://{name}-{project}-{domain}.localhost on this port.");
  return match[1];
}
