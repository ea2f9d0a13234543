import { isDeepStrictEqual } from "node:util";
import { beside, type Cluster, hasStatus, type KService } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";
import { isDraft } from "../model/stored/drafts.ts";
import { type KeyPatch, patchWith, type ServicePatch, withKeys } from "../model/stored/key-patch.ts";
import {
  type Action,
  type Entry,
  entriesSchema,
  entryFor,
  entryOfVersion,
  hasRoomFor,
  recentEntries,
  recentKeys,
  timelineOf,
} from "../model/timeline/entries.ts";
import type { History, Stock } from "./history.ts";
import { SideRecord } from "./side-record.ts";

/** Knative copies a KService's annotations to other objects, so past this size its entries go to the archive. */
const MAX_RECENT_LENGTH = 2048;
const MAX_TRIES = 5;

/** A write to a KService that is about to be sent. */
interface Write {
  current: KService;
  result: KService;
  action: Action | undefined;
  /** Sends it with these annotations too, on the condition that the KService is still `current`. */
  send(annotations: KeyPatch): Promise<KService>;
}

/**
 * Who did what to an app. The write that does something also puts its entry on the KService, so a crash of ours cannot
 * part the two. Older entries move to an archive beside it. A new version needs no entry, as the history has its note.
 */
export class Timeline {
  readonly #cluster: Cluster;
  readonly #history: History;
  readonly #archive: SideRecord<Entry[]>;
  readonly #logger: Logger;

  constructor(cluster: Cluster, history: History, logger: Logger) {
    this.#cluster = cluster;
    this.#history = history;
    this.#archive = new SideRecord(cluster, "timeline", entriesSchema);
    this.#logger = logger;
  }

  /** Newest first. */
  async entries(service: KService, signal: AbortSignal): Promise<Entry[]> {
    return (await this.#read(service, signal)).entries;
  }

  /** Sends a write with its entry. */
  async record({ current, result, action, send }: Write, signal: AbortSignal): Promise<KService> {
    const added = action ? [entryFor(action, result, Date.now())] : [];
    const earlier = recentEntries(current);
    const all = timelineOf([...added, ...earlier]);
    const fits = hasRoomFor(all, result);
    if (fits && (!action || JSON.stringify(earlier).length < MAX_RECENT_LENGTH)) return send(recentKeys(all));
    try {
      if (earlier.length > 0) await this.#store(current, [], signal);
    } catch (error) {
      // An archive that cannot be written must not hold up a stop or an abort.
      if (!fits) throw error;
      this.#warn(current, error);
      return send(recentKeys(all));
    }
    if (hasRoomFor(added, result)) return send(recentKeys(added));
    // Beside a spec at the size limit no entry fits, so the caller waits until the archive has it.
    const written = await send(recentKeys([]));
    await this.#store(written, added, signal);
    return written;
  }

  /** The same for a merge patch, which must carry the resource version of `current`. */
  patch(current: KService, patch: ServicePatch, action: Action | undefined, signal: AbortSignal): Promise<KService> {
    const send = (annotations: KeyPatch) =>
      beside(this.#cluster, current).patch("services", current.metadata.name, patchWith(patch, annotations), {
        signal,
      });
    return this.record({ current, result: withKeys(current, patch.metadata ?? {}), action, send }, signal);
  }

  /** Archives the entries of spent versions, before their records go. That takes in the kept ones too, so it is rare. */
  async rescue(service: KService, stock: Stock): Promise<void> {
    const spent = stock.spent
      .flatMap(({ data }) => entryOfVersion(data.annotations ?? {}) ?? [])
      .filter(({ draft }) => !draft);
    if (spent.length === 0) return;
    const archived = (await this.#archive.read(service)).value ?? [];
    if (isDeepStrictEqual(timelineOf([...spent, ...archived]), timelineOf(archived))) return;
    await this.#store(service, [], undefined, stock).catch((error) => {
      // A full quota may only have room again once records have gone.
      if (!hasStatus(error, 403)) throw error;
      this.#warn(service, error);
    });
  }

  /** Gives a KService the timeline of the one that its app moves from. */
  take(to: KService, entries: Entry[], signal: AbortSignal): Promise<void> {
    return this.#store(to, entries, signal);
  }

  /** An entry is in the archive before its record goes, so in this order none is missed. */
  async #read(service: KService, signal?: AbortSignal, stock?: Stock) {
    const { kept, spent } = stock ?? (await this.#history.stock(service, signal));
    const stored = await this.#archive.read(service, signal);
    const versions = [...spent.flatMap(({ data }) => (isDraft(data) ? [] : [data.annotations ?? {}])), ...kept];
    const ofVersions = versions.flatMap((annotations) => entryOfVersion(annotations) ?? []);
    return { stored, entries: timelineOf([...(stored.value ?? []), ...ofVersions, ...recentEntries(service)]) };
  }

  /** Puts the whole timeline, and `more`, into the archive. */
  async #store(service: KService, more: Entry[], signal?: AbortSignal, stock?: Stock): Promise<void> {
    for (let tries = 1; ; tries++) {
      const { stored, entries } = await this.#read(service, signal, stock);
      // An hour of drafts would push out months of other entries.
      const lasting = timelineOf([...entries, ...more].filter(({ draft }) => !draft));
      try {
        return await this.#archive.write(service, lasting, stored, signal);
      } catch (error) {
        if (!hasStatus(error, 409) || tries === MAX_TRIES) throw error;
      }
    }
  }

  #warn({ metadata }: KService, error: unknown): void {
    this.#logger.warn({ kservice: metadata.name, error: messageOf(error) }, "cannot archive an app's timeline");
  }
}
