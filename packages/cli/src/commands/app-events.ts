import { equals } from "@bufbuild/protobuf";
import type { AppName } from "@flyte-apps/shared";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import { type Api, ifNotFound } from "./api.ts";
import { keyOf } from "./app-words.ts";
import { inScope, listApps, projectTarget, type Scope } from "./find-apps.ts";
import { reconnecting } from "./reconnect.ts";

export interface AppEvent {
  type: "added" | "changed" | "deleted";
  app: App;
}

export type Watched = { id: AppName } | { scope: Scope };

export async function currentApps(api: Api, watched: Watched): Promise<App[]> {
  if ("scope" in watched) return listApps(api, watched.scope);
  const app = await api.get(watched.id).catch(ifNotFound);
  return app ? [app] : [];
}

/** The `initial` apps, then each change to them once, across broken connections. */
export async function* appEvents(
  api: Api,
  watched: Watched,
  initial: App[],
  signal: AbortSignal,
  tell: (news: string) => void,
): AsyncGenerator<AppEvent> {
  const known = new Map(initial.map((app) => [keyOf(app), app]));
  const target = "id" in watched ? { case: "appId" as const, value: watched.id } : projectTarget(watched.scope);

  async function* open(options: { signal: AbortSignal }, isRepeat: boolean) {
    // A new Watch sends what exists, and says nothing of what was deleted meanwhile.
    if (isRepeat) {
      const existing = new Set((await currentApps(api, watched)).map(keyOf));
      for (const [key, app] of known) if (!existing.has(key)) yield { app, isGone: true };
    }
    for await (const { event } of api.apps.watch({ target }, options)) {
      const app = event.case === "updateEvent" ? event.value.updatedApp : event.value?.app;
      if (app && ("id" in watched || inScope(app, watched.scope))) yield { app, isGone: event.case === "deleteEvent" };
    }
  }

  for (const app of initial) yield { type: "added", app };
  for await (const { app, isGone } of reconnecting(open, signal, tell)) {
    const before = known.get(keyOf(app));
    if (isGone) {
      if (known.delete(keyOf(app))) yield { type: "deleted", app };
    } else if (!before || !equals(AppSchema, before, app)) {
      known.set(keyOf(app), app);
      yield { type: before ? "changed" : "added", app };
    }
  }
}
