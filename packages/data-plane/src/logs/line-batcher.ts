import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Identifier, LogLineOriginator, LogLineSource, type TailLogsResponseSchema } from "@flyte-apps/shared/api";
import { type Line, weightOf } from "./log-lines.ts";

export type LogsMessage = MessageInitShape<typeof TailLogsResponseSchema>;

/** A stream keeps a few copies of its last message, on its way through both planes. */
const MAX_BATCH_WEIGHT = 32 * 1024;
const NANOS = 1_000_000_000n;

/** Turns lines into messages of bounded size whose times only rise. */
export class LineBatcher {
  readonly #appId: Identifier;
  #lastTime = 0n;

  constructor(appId: Identifier) {
    this.#appId = appId;
  }

  /** Empties `lines` as it goes, so that whoever still refers to the array keeps nothing alive. */
  *batches(lines: Line[]): Generator<LogsMessage> {
    while (lines.length > 0) {
      let count = 0;
      for (let weight = 0; count < lines.length && weight < MAX_BATCH_WEIGHT; count++)
        weight += weightOf(lines[count] as Line);
      yield { resp: { case: "batches", value: { logs: this.#runs(lines.splice(0, count)) } } };
    }
  }

  /** One entry for each run of lines from one replica, which keeps them in order across replicas. */
  #runs(lines: Line[]) {
    const runs: { replicaId: { appId: Identifier; name: string }; source: LogLineSource; structuredLines: object[] }[] =
      [];
    for (const line of lines) {
      if (runs.at(-1)?.replicaId.name !== line.replica) {
        runs.push({
          replicaId: { appId: this.#appId, name: line.replica },
          source: LogLineSource.LIVE,
          structuredLines: [],
        });
      }
      // Flyte's SDK drops a line that is older than one it has seen, so a late one takes the next free time.
      this.#lastTime = line.time > this.#lastTime ? line.time : this.#lastTime + 1n;
      runs.at(-1)?.structuredLines.push({
        timestamp: { seconds: this.#lastTime / NANOS, nanos: Number(this.#lastTime % NANOS) },
        message: line.text,
        originator: line.isNotice ? LogLineOriginator.SYSTEM : LogLineOriginator.USER,
        shortPodName: line.replica.slice(line.replica.lastIndexOf("-") + 1),
      });
    }
    return runs;
  }
}
