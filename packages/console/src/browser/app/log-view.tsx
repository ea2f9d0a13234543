import { dateOf } from "@flyte-apps/client";
import { Component } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Line } from "../data/log-buffer.ts";
import { Button } from "../ui/button.tsx";

const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
/** Pods' names differ in the last five characters. */
const POD_SUFFIX = 5;
const NEAR_END_PX = 24;

/** Stays at the newest line until the reader scrolls up. */
export function LogView({ lines, empty }: { lines: Line[]; empty: string }) {
  const view = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [pinned, setPinned] = useState(true);
  useLayoutEffect(() => {
    if (!pinned || !view.current) return;
    view.current.scrollTop = view.current.scrollHeight;
    lastTop.current = view.current.scrollTop;
  });

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: HTMLElement }) {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setPinned(true);
    else if (scrollTop < lastTop.current) setPinned(false);
  }

  return (
    <div class="log-view">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div ref={view} role="log" aria-live="off" aria-label="Log lines" tabIndex={0} onScroll={onScroll}>
        {lines.map((line) => (
          <LogRow key={line.serial} line={line} />
        ))}
        {lines.length === 0 && <span class="muted">{empty}</span>}
      </div>
      {!pinned && (
        <Button icon="down" look="small" onClick={() => setPinned(true)}>
          Jump to the latest
        </Button>
      )}
    </div>
  );
}

class LogRow extends Component<{ line: Line }> {
  /** A line never changes, and there are thousands. */
  override shouldComponentUpdate() {
    return false;
  }

  override render() {
    const { time, replica, text } = this.props.line;
    const date = dateOf({ time });
    return (
      <p>
        <time title={date.toISOString()}>{time > 0n && CLOCK.format(date)}</time>
        <span class="pod" title={replica}>
          {replica.slice(-POD_SUFFIX)}
        </span>
        <samp>{text}</samp>
      </p>
    );
  }
}
