import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { AppMirror, type AppRecord, SortedApps } from "@flyte-apps/server";
import { invalid, unavailable } from "@flyte-apps/shared";
import type { PoolRule } from "../cluster-settings.ts";
import { DEFAULT_POOL } from "../cluster-settings.ts";
import type { FeedListener } from "../upstream/feed.ts";
import { asDisputed, asLastSeen } from "./marks.ts";
import type { Member } from "./member.ts";
import { type Holding, isUnderWay, ownersAmong } from "./owners.ts";

const CATCH_UP_MS = 3000;
/** Other clusters' calls must not wait while ten thousand apps are marked. */
const MARKS_PER_TURN = 100;

interface FleetEvents {
  /** The app with this key is not as it was shown. */
  change: [key: string];
  /** Anything may have happened there while its feed was down. */
  resync: [member: Member];
  /** One cluster's record has changed, whether or not it is the app that is shown. */
  record: [member: Member, key: string];
}

/** A control plane's clusters, and all their apps as one. With no other cluster it holds the home cluster alone. */
export class Fleet {
  readonly home: Member;
  /** By name, the home cluster first. */
  readonly members = new Map<string, Member>();
  readonly mirror: AppMirror;
  readonly sorted: SortedApps;
  /** The keys of the ids that several clusters hold. */
  readonly disputes = new Set<string>();
  /** The keys of the apps that are moving between clusters. */
  readonly moving = new Set<string>();
  readonly events = new EventEmitter<FleetEvents>().setMaxListeners(0);
  rules: PoolRule[] = [];
  /** Why the fleet may lack whole clusters, and so must not say that any app is missing. */
  problem: Error | undefined;

  constructor(home: Member, watchBufferSize: number) {
    this.home = home;
    this.members.set(home.name, home);
    this.mirror = new AppMirror(watchBufferSize);
    this.sorted = new SortedApps(this.mirror.records);
  }

  get isAlone(): boolean {
    return this.members.size === 1;
  }

  /** All but those that have been given up. */
  get present(): Member[] {
    return [...this.members.values()].filter(({ isGivenUp }) => !isGivenUp);
  }

  named(name: string, field: string): Member {
    const member = this.members.get(name);
    if (member) return member;
    throw invalid(field, `is unknown; the clusters are ${[...this.members.keys()].join(", ")}`, name);
  }

  /** Whether a secret can be for some apps' clusters and not for others'. */
  get hasPools(): boolean {
    return !this.isAlone || this.home.pools.some((pool) => pool !== DEFAULT_POOL);
  }

  holdingsOf(key: string): Holding[] {
    const holdings: Holding[] = [];
    for (const member of this.members.values()) {
      const record = member.records.get(key);
      if (record && !member.isGivenUp) holdings.push({ member, record });
    }
    return holdings;
  }

  /** A cluster that is alone shows all that it runs, and that includes its half of a move which its hub makes. */
  ownersOf(key: string, holdings = this.holdingsOf(key)): Holding[] {
    return this.isAlone ? holdings : ownersAmong(holdings, this.mirror.records.get(key));
  }

  /** How many apps a cluster has, and is about to get. */
  appCountOf(member: Member): number {
    const isComing = (key: string) =>
      !member.records.has(key) && this.mirror.records.get(key)?.transfer?.peer === member.name;
    return member.records.size + [...this.moving].filter(isComing).length;
  }

  /** The app as clients are to see it now. The mirror can be a moment behind this while a whole cluster is marked. */
  shown(key: string, owners = this.ownersOf(key)): AppRecord | undefined {
    const [first] = owners;
    if (!first) return undefined;
    const members = owners.map(({ member }) => member);
    const record = owners.length > 1 ? asDisputed(first.record, members) : first.record;
    return first.member.isCutOff ? asLastSeen(record, first.member) : record;
  }

  listenerFor(member: Member): FeedListener {
    return {
      onChange: (key) => {
        this.#merge(key);
        this.events.emit("record", member, key);
      },
      onResync: () => {
        // It may have been started anew, with other settings.
        member.description = undefined;
        void this.setCutOff(member, false);
        this.events.emit("resync", member);
      },
    };
  }

  async setCutOff(member: Member, isCutOff: boolean): Promise<void> {
    if (member.isCutOff === isCutOff) return;
    member.isCutOff = isCutOff;
    await this.mergeAll(member);
  }

  /** For when something has changed about the cluster as a whole. */
  async mergeAll(member: Member): Promise<void> {
    for (const [at, key] of [...member.records.keys()].entries()) {
      if (at % MARKS_PER_TURN === 0) await nextTurn();
      this.#merge(key);
    }
  }

  /** The mirror, once it shows all that this control plane has answered. Throws Unavailable if it does not. */
  async currentMirror(signal: AbortSignal): Promise<AppMirror> {
    if (this.problem) throw this.problem;
    if (this.isAlone || !this.home.feed.hasSynced) await this.home.feed.requireCurrent(signal);
    else {
      const catchUp = async (member: Member) => {
        if (!(await member.catchUp(CATCH_UP_MS, signal)))
          throw unavailable(`the change feed of the cluster ${member.name} has fallen behind`);
      };
      await Promise.all(this.present.map(catchUp));
    }
    return this.mirror;
  }

  #merge(key: string): void {
    const holdings = this.holdingsOf(key);
    const owners = this.ownersOf(key, holdings);
    if (holdings.some(({ record }) => isUnderWay(record.transfer))) this.moving.add(key);
    else this.moving.delete(key);
    if (owners.length > 1) this.disputes.add(key);
    else this.disputes.delete(key);
    const [before, after] = [this.mirror.records.get(key), this.shown(key, owners)];
    if (!this.mirror.set(key, after)) return;
    this.sorted.replace(before, after);
    this.events.emit("change", key);
  }
}
