import { Backoff, pause } from "@flyte-apps/shared";
import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "./api.ts";
import { session, visit } from "./session.ts";
import { toast } from "./toast.ts";

const RELEASE_MS = 2000;
const RETRY = { firstMs: 1000, maxMs: 5000 };

/** Browsers allow six HTTP/1.1 connections a host across all tabs, so a tab in the background gives up its own. */
const isInForeground = signal(true);
const noteVisibility = () => {
  isInForeground.value = !document.hidden;
};
document.addEventListener("visibilitychange", () => setTimeout(noteVisibility, document.hidden ? RELEASE_MS : 0));
setTimeout(noteVisibility, RELEASE_MS);

/** Runs a task while the component is shown and the token is good, and again when the inputs change. */
export function useTask(task: (signal: AbortSignal) => Promise<void>, inputs: unknown[]): void {
  const { refused } = session.value;
  const runs = isInForeground.value && !refused;
  const { calls } = visit.value;
  useEffect(() => {
    const abort = new AbortController();
    if (runs) void task(AbortSignal.any([abort.signal, calls.signal]));
    return () => abort.abort();
  }, [runs, calls, ...inputs]);
}

interface Loaded<T> {
  value?: T;
  error?: unknown;
}

/** Reads until it succeeds, or with `refreshMs` for as long as it is shown. The last value outlives an error. */
export function useRead<T>(read: (signal: AbortSignal) => Promise<T>, inputs: unknown[], refreshMs?: number) {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useTask(async (signal) => {
    const backoff = new Backoff(RETRY);
    while (!signal.aborted) {
      try {
        const value = await read(signal);
        if (!signal.aborted) setLoaded({ value });
        if (!refreshMs) return;
        backoff.reset();
        await pause(refreshMs, signal);
      } catch (error) {
        if (!signal.aborted) setLoaded(({ value }) => ({ value, error }));
        await backoff.wait(signal);
      }
    }
  }, inputs);
  return loaded;
}

/** The state of something that the user sets off. A second click while it runs does nothing. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const isShown = useRef(true);
  useLayoutEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  async function run(action: () => unknown): Promise<void> {
    if (state.busy) return;
    const { calls } = visit.value;
    setState({ busy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      if (isShown.current) setState({ error });
      // The user has moved to another page, but must still hear of the failure.
      else if (!calls.signal.aborted) toast(`That did not work: ${explain(error)}`);
    }
  }
  return { ...state, run };
}
