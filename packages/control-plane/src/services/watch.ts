import type { HandlerContext } from "@connectrpc/connect";
import { serveWatch, type WatchCall, type WatchScope, watchCall, watchScope } from "@flyte-apps/server";
import type { WatchRequest } from "@flyte-apps/shared/api";
import { callerOf, mayRead } from "../access/caller.ts";
import type { Feed } from "../upstream/feed.ts";
import type { Backend } from "./backend.ts";

export function watchApps({ feed }: Backend, request: WatchRequest, context: HandlerContext) {
  const caller = callerOf(context);
  const scope = watchScope(request);
  if (!scope.app) scope.includes ??= (app) => mayRead(caller, app.project);
  return fromMirror(feed, scope, watchCall(context));
}

/** Serves Watch from the feed's mirror, once that shows all that this control plane has answered. */
async function* fromMirror(feed: Feed, scope: WatchScope, call: WatchCall) {
  const currentMirror = () => feed.currentMirror(call.signal);
  yield* serveWatch(await currentMirror(), scope, call, currentMirror);
}
