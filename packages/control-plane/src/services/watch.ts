import type { HandlerContext } from "@connectrpc/connect";
import { serveWatch, watchScope } from "@flyte-apps/server";
import { unavailable } from "@flyte-apps/shared";
import type { WatchRequest } from "@flyte-apps/shared/api";
import { callerOf, mayRead } from "../access/caller.ts";
import type { Backend } from "./backend.ts";

const FEED_TIMEOUT_MS = 3000;

/** Serves Watch from the feed's mirror, once that shows all that this control plane has answered. */
export async function* watchApps({ feed }: Backend, request: WatchRequest, context: HandlerContext) {
  const caller = callerOf(context);
  const scope = watchScope(request);
  if (!scope.app) scope.includes ??= (app) => mayRead(caller, app.project);
  async function checkMirror() {
    if (!(await feed.catchUp(FEED_TIMEOUT_MS, context.signal)))
      throw feed.problem ?? unavailable("the change feed has fallen behind");
  }
  await checkMirror();
  yield* serveWatch(feed.mirror, scope, context, checkMirror);
}
