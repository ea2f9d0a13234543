import { beside, type Cluster, type KService } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { lastRealVersion, VERSIONS_KEPT } from "../model/stored/drafts.ts";
import { versionOf } from "../model/stored/stored-app.ts";
import { Background } from "./background.ts";
import type { History } from "./history.ts";
import type { Timeline } from "./timeline.ts";

const PRUNE_AFTER_MS = 60_000;
/** So that a deploy in a loop cannot fill etcd meanwhile. */
const PRUNE_AT_ONCE_EVERY = 100;

interface Keepers {
  cluster: Cluster;
  history: History;
  timeline: Timeline;
}

/** Drops the records of versions that are no longer kept. Those are hidden at once, so this can come later, for many. */
export class Pruner {
  readonly #keepers: Keepers;
  readonly #background: Background;
  /** By name, the KServices that may have records to drop. */
  readonly #overfull = new Map<string, KService>();
  #timer: NodeJS.Timeout | undefined;

  constructor(keepers: Keepers, logger: Logger) {
    this.#keepers = keepers;
    this.#background = new Background(logger);
  }

  afterNewVersion(service: KService): void {
    const version = versionOf(service);
    if (version <= VERSIONS_KEPT && lastRealVersion(service.metadata) === undefined) return;
    const { name, namespace } = service.metadata;
    this.#overfull.set(name, { metadata: { name, namespace } });
    if (version % PRUNE_AT_ONCE_EVERY === 0) void this.#background.add(service, this.#prune(service));
    this.#timer ??= setTimeout(() => void this.#pruneOverfull(), PRUNE_AFTER_MS).unref();
  }

  async close(): Promise<void> {
    await this.#pruneOverfull();
    await this.#background.settled();
  }

  async #pruneOverfull(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const due = [...this.#overfull.values()];
    this.#overfull.clear();
    for (const service of due) await this.#background.add(service, this.#prune(service));
  }

  /** The name may be a new app's by now, so this goes by what is stored. */
  async #prune(seen: KService): Promise<void> {
    const { cluster, history, timeline } = this.#keepers;
    const service = await beside(cluster, seen).get("services", seen.metadata.name);
    if (!service) return;
    const { kept, spent } = await history.stock(service);
    await timeline.rescue(service, { kept, spent });
    await history.drop(spent);
  }
}
