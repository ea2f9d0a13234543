import { Code, ConnectError } from "@connectrpc/connect";
import { type AppName, appKey } from "@flyte-apps/shared";

export function notFound(id: AppName): ConnectError {
  return new ConnectError(`there is no app ${appKey(id)}`, Code.NotFound);
}

export function unreadable(id: AppName, reason: string): ConnectError {
  return new ConnectError(
    `the app ${appKey(id)} cannot be read, as ${reason}; deploy it again or delete it`,
    Code.FailedPrecondition,
  );
}
