import { useEffect, useState } from "preact/hooks";
import { session } from "./api.ts";
import { Cell, useCell } from "./cell.ts";
import { pause } from "./timing.ts";

const RELEASE_MS = 2000;
const RETRY_MS = 3000;

/** Browsers allow six HTTP/1.1 connections a host across all tabs, so a tab in the background gives up its own. */
const attended = new Cell(true);
const noteVisibility = () => {
  attended.value = !document.hidden;
};
document.addEventListener("visibilitychange", () => setTimeout(noteVisibility, document.hidden ? RELEASE_MS : 0));
setTimeout(noteVisibility, RELEASE_MS);

/** Runs a task while the component is shown and the token is good, and again when the inputs change. */
export function useTask(task: (signal: AbortSignal) => Promise<void>, inputs: unknown[]): void {
  const { token, refused } = useCell(session);
  const runs = useCell(attended) && !refused;
  useEffect(() => {
    const abort = new AbortController();
    if (runs) void task(abort.signal);
    return () => abort.abort();
  }, [runs, token, ...inputs]);
}

interface Loaded<T> {
  value?: T;
  error?: unknown;
}

/** Reads until it succeeds, or with `refreshMs` for as long as it is shown. The last value outlives an error. */
export function useRead<T>(read: (signal: AbortSignal) => Promise<T>, inputs: unknown[], refreshMs?: number) {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useTask(async (signal) => {
    while (!signal.aborted) {
      try {
        const value = await read(signal);
        if (!signal.aborted) setLoaded({ value });
        if (!refreshMs) return;
      } catch (error) {
        if (!signal.aborted) setLoaded(({ value }) => ({ value, error }));
      }
      await pause(refreshMs ?? RETRY_MS, signal);
    }
  }, inputs);
  return loaded;
}

/** The state of something that the user sets off. A second click while it runs does nothing. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  async function run(action: () => unknown): Promise<void> {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  return { ...state, run };
}
