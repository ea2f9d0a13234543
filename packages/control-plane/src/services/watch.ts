import type { HandlerContext } from "@connectrpc/connect";
import { serveWatch, watchScope } from "@flyte-apps/server";
import type { WatchRequest } from "@flyte-apps/shared/api";
import { callerOf, mayRead } from "../access/caller.ts";
import type { Backend } from "./backend.ts";

/** Serves Watch from the feed's mirror, once that shows all that this control plane has answered. */
export async function* watchApps({ feed }: Backend, request: WatchRequest, context: HandlerContext) {
  const caller = callerOf(context);
  const scope = watchScope(request);
  if (!scope.app) scope.includes ??= (app) => mayRead(caller, app.project);
  const currentMirror = () => feed.currentMirror(context.signal);
  yield* serveWatch(await currentMirror(), scope, context, currentMirror);
}
