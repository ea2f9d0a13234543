import type { ContainerStatus, Pod } from "@flyte-apps/kube";
import { beside, type Cluster, hasStatus, QUEUE_PROXY } from "@flyte-apps/kube";
import type { Holding } from "@flyte-apps/server";
import { messageOf, Notifier } from "@flyte-apps/shared";
import { primaryOf } from "../model/translate/payload.ts";
import { byTime, type Line, weightOf } from "./log-lines.ts";
import { BACKLOG_LINES, ReplicaReader } from "./replica-reader.ts";

const MAX_BACKLOG_WEIGHT = 4 * 1024 * 1024;
const MAX_PENDING_WEIGHT = 512 * 1024;
const BACKLOG_READERS = 4;
const REOPEN_MS = 1000;

interface Replica {
  pod: Pod;
  reader: ReplicaReader;
  following: boolean;
  gone: boolean;
  /** Whether the caller has been told that it cannot be read. */
  failing: boolean;
  changed: Notifier;
}

/** Gathers the lines of a changing set of pods. It stops reading while the caller is behind. */
export class LogSession {
  /** Fires when there are lines to take, or a replica has no more. */
  readonly activity = new Notifier();
  readonly #cluster: Cluster;
  readonly #primaryName: string;
  readonly #signal: AbortSignal;
  readonly #replicas = new Map<string, Replica>();
  readonly #taken = new Notifier();
  readonly #held: Holding;
  #pending: Line[] = [];
  #pendingWeight = 0;
  /** Of the lines that were handed out and are not yet sent. */
  #takenWeight = 0;

  constructor(cluster: Cluster, primaryName: string, signal: AbortSignal, held: Holding) {
    this.#held = held;
    this.#cluster = cluster;
    this.#primaryName = primaryName;
    this.#signal = signal;
  }

  get hasLines(): boolean {
    return this.#pending.length > 0;
  }

  get isFull(): boolean {
    return this.#pendingWeight > MAX_PENDING_WEIGHT;
  }

  get isReading(): boolean {
    return this.#replicas.size > 0;
  }

  /** The last lines of these pods together, in time order. */
  async backlog(pods: Pod[]): Promise<Line[]> {
    let lines: Line[] = [];
    const notices: Line[] = [];
    const waiting = pods.map((pod) => this.#track(pod)).values();
    // A node that does not answer takes seconds to give up on, so a few replicas are read at a time.
    const readNext = async () => {
      for (const replica of waiting) {
        const container = this.#containerOf(replica.pod);
        try {
          for await (const more of container ? replica.reader.read(container, false, this.#signal) : []) {
            lines = newest(lines.concat(more).sort(byTime));
            this.#setTaken(lines.reduce((sum, line) => sum + weightOf(line), 0));
          }
        } catch (error) {
          // Only our own rights concern every replica. One unreachable node must not hide the others.
          if (hasStatus(error, 401, 403)) throw error;
          notices.push(failureNotice(replica, error));
          replica.failing = true;
        }
      }
    };
    await Promise.all(Array.from({ length: BACKLOG_READERS }, readNext));
    return [...lines, ...notices];
  }

  /** Follows these pods from now on, and lets go of the others once their output ends. */
  follow(pods: Pod[]): void {
    const current = new Set(pods.map((pod) => this.#track(pod)));
    for (const replica of this.#replicas.values()) {
      replica.gone = !current.has(replica);
      replica.changed.notify();
      if (!replica.following) void this.#keepReading(replica);
    }
  }

  take(): Line[] {
    const lines = this.#pending.sort(byTime);
    const weight = this.#pendingWeight;
    this.#pending = [];
    this.#pendingWeight = 0;
    this.#setTaken(weight);
    this.#taken.notify();
    return lines;
  }

  /** Call it when what `backlog` or `take` gave has been sent. */
  markSent(): void {
    this.#setTaken(0);
  }

  #setTaken(weight: number): void {
    this.#takenWeight = weight;
    this.#held.resize(weight + this.#pendingWeight);
  }

  #track(pod: Pod): Replica {
    const { name } = pod.metadata;
    const known = this.#replicas.get(name);
    const replica = known ?? {
      pod,
      reader: new ReplicaReader(beside(this.#cluster, pod), name),
      following: false,
      gone: false,
      failing: false,
      changed: new Notifier(),
    };
    replica.pod = pod;
    this.#replicas.set(name, replica);
    return replica;
  }

  #containerOf(pod: Pod): ContainerStatus | undefined {
    const containers = pod.status?.containerStatuses?.filter(({ name }) => name !== QUEUE_PROXY) ?? [];
    return primaryOf(containers, this.#primaryName);
  }

  async #keepReading(replica: Replica): Promise<void> {
    const signal = this.#signal;
    const { name } = replica.pod.metadata;
    replica.following = true;
    while (!signal.aborted && !replica.gone) {
      const { pod } = replica;
      const container = this.#containerOf(pod);
      try {
        for await (const lines of container ? replica.reader.read(container, true, signal) : []) await this.#add(lines);
        replica.failing = false;
      } catch (error) {
        if (!replica.failing) await this.#add([failureNotice(replica, error)]);
        replica.failing = true;
      }
      // A container that does not run has no more to say until its pod changes.
      const patienceMs = replica.failing || container?.state?.running ? REOPEN_MS : 60 * REOPEN_MS;
      await replica.changed.until(() => replica.pod !== pod || replica.gone, patienceMs, signal).catch(() => {});
    }
    this.#replicas.delete(name);
    this.activity.notify();
  }

  async #add(lines: Line[]): Promise<void> {
    for (const line of lines) {
      this.#pending.push(line);
      this.#pendingWeight += weightOf(line);
    }
    this.#held.resize(this.#takenWeight + this.#pendingWeight);
    this.activity.notify();
    while (this.isFull && !this.#signal.aborted) await this.#taken.next(this.#signal);
  }
}

function failureNotice({ pod }: Replica, error: unknown): Line {
  const text = `Cannot read this replica's logs; trying again: ${messageOf(error)}`;
  return { replica: pod.metadata.name, time: 0n, text, isNotice: true };
}

function newest(lines: Line[]): Line[] {
  let weight = 0;
  const cut = lines.findLastIndex((line, at) => {
    weight += weightOf(line);
    return weight > MAX_BACKLOG_WEIGHT || lines.length - at > BACKLOG_LINES;
  });
  return lines.slice(cut + 1);
}
