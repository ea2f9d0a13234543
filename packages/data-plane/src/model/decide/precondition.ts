import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { type AppName, appKey } from "@flyte-apps/shared";
import type { Precondition } from "@flyte-apps/shared/api";
import { notFound } from "../app-errors.ts";
import { isStopped, storedRevision, updatedAt } from "../stored/stored-app.ts";

/** The precondition that holds for this state of an app and for no other. */
export function preconditionOf(app: KService | undefined): Precondition["state"] {
  return app
    ? { case: "lastUpdatedAt", value: timestampFromMs(updatedAt(app.metadata)) }
    : { case: "absent", value: true };
}

export function checkPrecondition(
  id: AppName,
  app: KService | undefined,
  state: Precondition["state"] | undefined,
): void {
  if (state?.case === "absent" && app)
    throw new ConnectError(`the app ${appKey(id)} exists already`, Code.AlreadyExists);
  if (state?.case !== "lastUpdatedAt") return;
  if (!app) throw notFound(id);
  if (timestampMs(state.value) === updatedAt(app.metadata)) return;
  const now = `version ${storedRevision(app.metadata)}, ${isStopped(app.metadata) ? "stopped" : "started"}`;
  throw new ConnectError(
    `${appKey(id)} has changed meanwhile (it is at ${now}); get it again and redo the change`,
    Code.Aborted,
  );
}
