import { Code } from "@connectrpc/connect";
import type { AppName } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { explain, hasCode, logs } from "./api.ts";
import { type Line, LogBuffer } from "./log-buffer.ts";
import { batched, pause } from "./timing.ts";
import { useTask } from "./use-task.ts";

const RETRY_MS = 2000;

export interface Logs {
  lines: Line[];
  dropped: number;
  following: boolean;
  /** Why it is not following. */
  note: string;
}

/** Follows one app's logs for the life of the component, through restarts and times with no replica. */
export function useLogs(id: AppName): Logs {
  const [buffer] = useState(() => new LogBuffer());
  const [held, setHeld] = useState({ lines: [] as Line[], dropped: 0 });
  const [note, setNote] = useState("Connecting…");

  useTask(async (signal) => {
    const show = batched(() => setHeld({ lines: [...buffer.lines], dropped: buffer.dropped }));
    while (!signal.aborted) {
      buffer.resume();
      let ending = "No replica is running.";
      try {
        for await (const { resp } of logs.tailLogs({ target: { case: "appId", value: id } }, { signal })) {
          if (resp.case === "replicas") setNote(resp.value.replicas.length > 0 ? "" : ending);
          if (resp.case !== "batches") continue;
          for (const { replicaId, structuredLines } of resp.value.logs) {
            for (const line of structuredLines) buffer.add(replicaId?.name ?? "", line);
          }
          show();
        }
      } catch (error) {
        if (!hasCode(error, Code.NotFound)) ending = explain(error);
      }
      if (!signal.aborted) setNote(ending);
      await pause(RETRY_MS, signal);
    }
  }, []);

  return { ...held, note, following: note === "" };
}
