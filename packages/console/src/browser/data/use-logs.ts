import { followLogs, type LogPosition } from "@flyte-apps/client";
import type { AppName } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { api, explain, noteRefusal } from "./api.ts";
import { feed } from "./app-feed.ts";
import { batched } from "./batched.ts";
import { type Line, LogBuffer } from "./log-buffer.ts";
import { useTask } from "./use-task.ts";

const NO_REPLICA = "No replica is running.";

export interface Logs {
  lines: Line[];
  dropped: number;
  following: boolean;
  /** Why it is not following. */
  note: string;
}

/** Follows one app's logs for the life of the component, through restarts and times with no replica. */
export function useLogs(appId: AppName): Logs {
  const [buffer] = useState(() => new LogBuffer());
  const [position] = useState<LogPosition>(() => new Map());
  const [held, setHeld] = useState({ lines: [] as Line[], dropped: 0 });
  const [note, setNote] = useState("Connecting…");
  // A log stream has no heartbeats. When the Watch finds its connection dead, this one may be dead too.
  const isDisconnected = feed.value.connection === "disconnected";

  useTask(
    async (signal) => {
      const show = batched(() => setHeld({ lines: [...buffer.lines], dropped: buffer.dropped }));
      setNote("Connecting…");
      try {
        for await (const event of followLogs(api, { appId }, position, signal)) {
          if (event.type === "replicas") setNote(event.count > 0 ? "" : NO_REPLICA);
          if (event.type === "idle") setNote(NO_REPLICA);
          if (event.type === "disconnected") setNote(explain(event.error));
          if (event.type !== "lines") continue;
          for (const line of event.lines) buffer.add(line);
          show();
        }
      } catch (error) {
        if (!noteRefusal(error)) setNote(explain(error));
      }
    },
    [isDisconnected],
  );

  return { ...held, note, following: note === "" };
}
