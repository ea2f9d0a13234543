import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { imageOf, substateOf } from "../data/app-facts.ts";
import type { Entry } from "../data/app-feed.ts";
import { appHref } from "../data/route.ts";
import { Ago, Badge } from "../ui/values.tsx";

const ROW_HEIGHT = 56;
const SPARE_ROWS = 6;
const MOVES: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

/** Draws only the rows in view. The table is one tab stop, and the arrow keys move within it. */
export function AppTable({ entries }: { entries: Entry[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ top: 0, height: innerHeight });
  const [cursor, setCursor] = useState<{ key?: string }>({});
  const measure = () => setView({ top: scroller.current?.scrollTop ?? 0, height: innerHeight });
  useLayoutEffect(() => {
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  useLayoutEffect(() => {
    if (cursor.key) scroller.current?.querySelector<HTMLElement>("a[tabindex='0']")?.focus();
  }, [cursor]);

  const current = Math.max(
    0,
    entries.findIndex(({ key }) => key === cursor.key),
  );
  const first = Math.max(0, Math.floor(view.top / ROW_HEIGHT) - SPARE_ROWS);
  const inView = Array.from({ length: Math.ceil(view.height / ROW_HEIGHT) + 2 * SPARE_ROWS }, (_, at) => first + at);
  // The current row stays when scrolled away, or the focus would be lost with it.
  const drawn = [...new Set([current, ...inView])].sort((a, b) => a - b);

  function move(event: KeyboardEvent) {
    const step = MOVES[event.key];
    if (!step) return;
    event.preventDefault();
    setCursor({ key: entries[Math.max(0, Math.min(entries.length - 1, current + step))]?.key });
  }

  return (
    <div class="scroller" ref={scroller} onScroll={measure}>
      <table aria-label="Apps" aria-rowcount={entries.length + 1} onKeyDown={move}>
        <thead>
          <tr>
            {["Name", "Status", "Project", "Image", "Replicas", "Updated"].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: `${entries.length * ROW_HEIGHT}px` }}>
          {drawn.map((at) => {
            const entry = entries[at];
            return entry && <Row key={entry.key} entry={entry} at={at} isCurrent={at === current} />;
          })}
        </tbody>
      </table>
    </div>
  );
}

function Row({ entry: { id, app, state }, at, isCurrent }: { entry: Entry; at: number; isCurrent: boolean }) {
  return (
    <tr aria-rowindex={at + 2} style={{ top: `${at * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}>
      <td>
        <a href={appHref(id)} tabIndex={isCurrent ? 0 : -1}>
          {id.name}
        </a>
        <small>{app.spec?.profile?.shortDescription}</small>
      </td>
      <td>
        <Badge state={state} /> <span class="muted">{substateOf(app)}</span>
      </td>
      <td>
        {id.project} <span class="muted">/ {id.domain}</span>
      </td>
      <td class="mono muted">{imageOf(app)}</td>
      <td>{app.status?.currentReplicas ?? 0}</td>
      <td class="muted">
        <Ago time={app.status?.lastUpdatedAt} />
      </td>
    </tr>
  );
}
