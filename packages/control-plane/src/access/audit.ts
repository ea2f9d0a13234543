import { codeName, type Logger } from "@flyte-apps/server";
import { type App, Spec_DesiredState } from "@flyte-apps/shared/api";

/** Any valid id fits in this. A refused request may hold a far longer one, which is cut. */
const MAX_FIELD = 200;

/** Returns a function that runs a write and logs one line about it, however it ends. */
export function auditor(logger: Logger) {
  // Asking for fewer log lines must not lose the record of who changed what.
  const audit = logger.child({ audit: true }, { level: logger.level === "silent" ? "silent" : "info" });
  return async <T>(attempt: Record<string, string | undefined>, write: () => T): Promise<T> => {
    const line = Object.fromEntries(Object.entries(attempt).map(([key, text]) => [key, text?.slice(0, MAX_FIELD)]));
    try {
      const response = await write();
      const { app } = response as { app?: App };
      const stored = app && {
        revision: Number(app.metadata?.revision),
        stopped: app.spec?.desiredState === Spec_DesiredState.STOPPED,
      };
      audit.info({ ...line, code: "ok", ...stored }, "write");
      return response;
    } catch (error) {
      audit.info({ ...line, code: codeName(error) }, "write");
      throw error;
    }
  };
}
