import type { AppMirror } from "@flyte-apps/server";
import type { Split } from "@flyte-apps/shared/gen/flyteapps/internal/v1/feed_pb";
import { NameHolders } from "./name-holders.ts";

/** An app as one of its hosts leads to it. */
export interface Destination {
  host: string;
  project: string;
  domain: string;
  /** Tells the app from every other that has held, or will hold, the host. */
  uid: string;
  upstreamHost: string;
  isOpen: boolean;
  /** Set while a canary shares the requests to this host. */
  split?: Split;
}

/** Finds apps by host, from the routes in the feed's mirror. */
export class HostIndex {
  readonly #mirror: AppMirror;
  readonly #holders = new NameHolders();

  constructor(mirror: AppMirror) {
    this.#mirror = mirror;
  }

  /** Must be called after each change to the mirror. */
  update(key: string): void {
    const { hosts = [], preview } = this.#mirror.records.get(key)?.route ?? {};
    this.#holders.set(key, preview ? [...hosts, preview.host] : hosts);
  }

  /** While a host moves, the feed may show it at two apps. It then leads to neither. */
  find(host: string): Destination | undefined {
    const [key, rival] = this.#holders.of(host);
    const record = key && !rival ? this.#mirror.records.get(key) : undefined;
    if (!record?.route?.upstreamHost) return undefined;
    const { preview, isOpen } = record.route;
    const { upstreamHost, split } = preview?.host === host ? { ...preview, split: undefined } : record.route;
    return { host, project: record.project, domain: record.domain, uid: record.uid, upstreamHost, isOpen, split };
  }
}
