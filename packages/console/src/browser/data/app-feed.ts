import { type App, type AppName, appKey, type WatchResponse } from "@flyte-apps/shared/api";
import { apps, explain, noteRefusal } from "./api.ts";
import { idOf, imageOf, type State, stateOf } from "./app-facts.ts";
import { Cell } from "./cell.ts";
import { batched, pause } from "./timing.ts";

const PROBE_TIMEOUT_MS = 15_000;
const RECOUNT_MS = 1000;
const HEARTBEAT_MS = 20_000;
const MAX_RETRY_MS = 8000;

export interface Entry {
  key: string;
  id: AppName;
  app: App;
  state: State;
  /** In lower case. It starts with the name, so it is also the sort key. */
  searchText: string;
}

export interface Feed {
  /** By name. */
  entries: Entry[];
  connection: "loading" | "live" | "disconnected";
  /** Whether the entries have ever been complete. */
  loaded: boolean;
  problem: string;
}

/** Every app that the caller may see. One Watch serves all pages. */
export const feed = new Cell<Feed>({ entries: [], connection: "loading", loaded: false, problem: "" });

const known = new Map<string, Entry>();

function publish(change: Partial<Feed> = {}): void {
  const entries = [...known.values()].sort((a, b) => (a.searchText < b.searchText ? -1 : 1));
  feed.value = { ...feed.value, ...change, entries };
}
const publishSoon = batched(publish);

export function listedApp(id: AppName): App | undefined {
  return known.get(appKey(id))?.app;
}

/** Follows the server until the signal aborts, and reconnects by itself. */
export async function followApps(signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    const attempt = new AbortController();
    const error = await watch(AbortSignal.any([signal, attempt.signal])).catch((error: unknown) => error);
    attempt.abort();
    // A stream reports its error in its body, where the interceptor does not see it.
    if (signal.aborted || noteRefusal(error)) return;
    if (feed.value.connection === "live") failures = 0;
    publish({ connection: "disconnected", problem: error ? explain(error) : "The server ended the stream." });
    await pause(Math.min(1000 * 2 ** failures, MAX_RETRY_MS), signal);
  }
}

/** Watch does not mark the end of its snapshot, so that is taken to be when as many apps came as List counts. */
async function watch(signal: AbortSignal): Promise<void> {
  const seen = new Set<string>();
  let total = Number.POSITIVE_INFINITY;
  let complete = false;

  function checkComplete() {
    if (complete || seen.size < total) return;
    complete = true;
    for (const key of known.keys()) if (!seen.has(key)) known.delete(key);
    publish({ connection: "live", loaded: true, problem: "" });
  }

  async function read() {
    for await (const response of apps.watch({}, { signal })) {
      apply(response, seen);
      checkComplete();
      publishSoon();
    }
  }

  // Apps may go while the snapshot is on its way, so count again. Later, the call notices a link that died silently.
  async function probe() {
    while (!signal.aborted) {
      const request = { request: { limit: 1 }, includeTotalCount: !complete };
      total = Number((await apps.list(request, { signal, timeoutMs: PROBE_TIMEOUT_MS })).totalCount);
      checkComplete();
      await pause(complete ? HEARTBEAT_MS : RECOUNT_MS, signal);
    }
  }

  await Promise.race([read(), probe()]);
}

function apply({ event }: WatchResponse, seen: Set<string>): void {
  const app = event.case === "updateEvent" ? event.value.updatedApp : event.value?.app;
  if (!app) return;
  const id = idOf(app);
  const key = appKey(id);
  if (event.case === "deleteEvent") {
    known.delete(key);
    seen.delete(key);
    return;
  }
  const searchText = [id.name, key, imageOf(app), app.spec?.profile?.shortDescription].join(" ").toLowerCase();
  known.set(key, { key, id, app, state: stateOf(app), searchText });
  seen.add(key);
}
