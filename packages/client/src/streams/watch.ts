import { equals, type MessageInitShape } from "@bufbuild/protobuf";
import { unavailable } from "@flyte-apps/shared";
import { type App, AppSchema, type WatchRequestSchema } from "@flyte-apps/shared/api";
import type { Api } from "../api.ts";
import { keyOf } from "../app-facts.ts";
import { type Disconnected, hangingUp, reconnecting } from "./reconnect.ts";

/** Asks for an empty message after the snapshot, and after every three seconds without an event. */
const HEARTBEATS = { "Flyte-Apps-Heartbeat": "1" };
const SILENCE_MS = 10_000;

export interface AppEvent {
  type: "added" | "changed" | "deleted";
  app: App;
}

/** `live` says that all events up to the present have come. It follows each connection's snapshot. */
export type WatchEvent = AppEvent | { type: "live" } | Disconnected;

/**
 * Each change to the watched apps once, across broken connections, until the signal aborts. `known` holds the apps by
 * key and is kept current. Those that it holds at the start are reported only if they have changed.
 */
export function watchApps(
  api: Api,
  request: MessageInitShape<typeof WatchRequestSchema>,
  known: Map<string, App>,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent> {
  const watch = (signal: AbortSignal) => api.apps.watch(request, { signal, headers: HEARTBEATS });

  async function* oneConnection(signal: AbortSignal): AsyncGenerator<WatchEvent> {
    // A snapshot lists what exists, so the known apps that it leaves out were deleted meanwhile.
    const unconfirmed = new Map(known);
    let isLive = false;
    for await (const { event } of hangingUp(watch, signal, SILENCE_MS)) {
      const app = event.case === "updateEvent" ? event.value.updatedApp : event.value?.app;
      if (app) {
        unconfirmed.delete(keyOf(app));
        yield* event.case === "deleteEvent" ? forget(app) : remember(app);
      } else if (!isLive) {
        isLive = true;
        for (const gone of unconfirmed.values()) yield* forget(gone);
        yield { type: "live" };
      }
    }
    throw unavailable("the server ended the stream");
  }

  function* remember(app: App): Generator<AppEvent> {
    const before = known.get(keyOf(app));
    if (before && equals(AppSchema, before, app)) return;
    known.set(keyOf(app), app);
    yield { type: before ? "changed" : "added", app };
  }

  function* forget(app: App): Generator<AppEvent> {
    if (known.delete(keyOf(app))) yield { type: "deleted", app };
  }

  return reconnecting(oneConnection, signal);
}
