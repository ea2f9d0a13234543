import { idOf } from "@flyte-apps/client";
import type { App, AppName } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { appHref } from "../data/route.ts";
import { type Logs, useLogs } from "../data/use-logs.ts";
import { Card } from "../ui/layout.tsx";
import { LogView } from "./log-view.tsx";

const RECENT_LINES = 30;

const emptyText = ({ note }: Logs) => note || "Nothing has been printed yet.";

export function LogsTab({ app }: { app: App }) {
  const logs = useLogs(idOf(app));
  const [filter, setFilter] = useState("");
  const [chosen, choose] = useState("");
  const replicas = new Set([chosen, ...logs.lines.map(({ replica }) => replica)].filter(Boolean));
  const wanted = filter.toLowerCase();
  const lines = logs.lines.filter(
    ({ replica, text }) => (!chosen || replica === chosen) && text.toLowerCase().includes(wanted),
  );
  return (
    <section class="card logs" aria-label="Logs">
      <header class="row">
        <input
          type="search"
          aria-label="Filter lines"
          placeholder="Filter lines"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <select aria-label="Replica" value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">All replicas</option>
          {[...replicas].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <span class="muted grow">
          {logs.dropped > 0 && `Showing the last ${logs.lines.length.toLocaleString("en")} lines`}
        </span>
        <span class={`badge plain ${logs.following ? "good" : ""}`}>{logs.note || "Following"}</span>
      </header>
      <LogView lines={lines} empty={logs.lines.length > 0 ? "No line matches." : emptyText(logs)} />
    </section>
  );
}

/** While some replicas fail, only theirs are shown, or a healthy older one would drown them out. */
export function RecentLogs({ id, failing }: { id: AppName; failing: (string | undefined)[] }) {
  const logs = useLogs(id);
  const lines = logs.lines.filter(({ replica }) => failing.length === 0 || failing.includes(replica));
  return (
    <Card
      title={failing.length > 0 ? "Logs of failing replicas" : "Recent logs"}
      tools={<a href={appHref(id, "logs")}>See all</a>}
    >
      <LogView lines={lines.slice(-RECENT_LINES)} empty={emptyText(logs)} />
    </Card>
  );
}
