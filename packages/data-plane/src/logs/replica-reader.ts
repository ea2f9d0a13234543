import { type Cluster, hasStatus } from "@flyte-apps/kube";
import { type Line, parseLines } from "./log-lines.ts";

export const BACKLOG_LINES = 1000;

/** Reads one container's output across its restarts and broken connections, each line once. */
export class ReplicaReader {
  readonly #cluster: Cluster;
  readonly #pod: string;
  #readUpTo: bigint | undefined;
  #restartsSeen = 0;

  constructor(cluster: Cluster, pod: string) {
    this.#cluster = cluster;
    this.#pod = pod;
  }

  /** What was not yet read: the end of the run before a restart, then the current run. */
  async *read(
    container: { name: string; restartCount: number },
    follow: boolean,
    signal: AbortSignal,
  ): AsyncGenerator<Line[]> {
    if (container.restartCount > this.#restartsSeen)
      yield* this.#readRun({ container: container.name, previous: true, signal });
    this.#restartsSeen = container.restartCount;
    yield* this.#readRun({ container: container.name, follow, signal });
  }

  async *#readRun(options: Parameters<Cluster["logs"]>[1]): AsyncGenerator<Line[]> {
    const after = this.#readUpTo;
    const sinceTime =
      after === undefined ? undefined : new Date(Number(after / 1_000_000n)).toISOString().replace(/\.\d+/, "");
    const tailLines = options.follow && sinceTime ? undefined : BACKLOG_LINES;
    try {
      for await (const lines of parseLines(
        this.#pod,
        this.#cluster.logs(this.#pod, { ...options, sinceTime, tailLines }),
      )) {
        const unread = after === undefined ? lines : lines.filter(({ time }) => time > after);
        for (const { time } of unread) if (time > (this.#readUpTo ?? 0n)) this.#readUpTo = time;
        yield unread;
      }
    } catch (error) {
      // The container has not started, has no earlier run left, or its pod is gone.
      if (!hasStatus(error, 400, 404)) throw error;
    }
  }
}
