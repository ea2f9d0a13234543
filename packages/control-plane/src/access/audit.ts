import { type AppName, appKey, codeName, type Logger } from "@flyte-apps/shared";
import { type App, Spec_DesiredState } from "@flyte-apps/shared/api";

interface Attempt {
  method: string;
  subject: string;
  /** As sent, and so not yet checked. */
  id: AppName | undefined;
}

/** Room for any valid id. */
const MAX_APP_KEY = 200;

/** Returns a function that runs a write and logs one line about it, however it ends. */
export function auditor(logger: Logger) {
  // Asking for fewer log lines must not lose the record of who changed what.
  const audit = logger.child({ audit: true }, { level: logger.level === "silent" ? "silent" : "info" });
  return async <T extends object>({ id, ...attempt }: Attempt, write: () => Promise<T>): Promise<T> => {
    const line = { ...attempt, app: id && appKey(id).slice(0, MAX_APP_KEY) };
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
