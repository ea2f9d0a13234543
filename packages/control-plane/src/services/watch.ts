import type { HandlerContext } from "@connectrpc/connect";
import { serveWatch, type WatchCall, type WatchScope, watchCall, watchScope } from "@flyte-apps/server";
import type { WatchRequest } from "@flyte-apps/shared/api";
import { callerOf, reachOf } from "../access/caller.ts";
import type { Feed } from "../upstream/feed.ts";
import type { Backend } from "./backend.ts";

export function watchApps({ feed }: Backend, request: WatchRequest, context: HandlerContext) {
  const readable = reachOf(callerOf(context), "read");
  const scope = watchScope(request);
  const isAskedFor = scope.includes ?? (() => true);
  // A project may have domains that the caller cannot read.
  if (!scope.app && !readable.isEverywhere) scope.includes = (app) => readable.covers(app) && isAskedFor(app);
  return fromMirror(feed, scope, watchCall(context));
}

/** Serves Watch from the feed's mirror, once that shows all that this control plane has answered. */
async function* fromMirror(feed: Feed, scope: WatchScope, call: WatchCall) {
  const currentMirror = () => feed.currentMirror(call.signal);
  yield* serveWatch(await currentMirror(), scope, call, currentMirror);
}
