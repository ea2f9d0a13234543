import type { KService } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";

/** Work that follows a write. What the caller asked for has happened, so a failure is only logged. */
export class Background {
  readonly #logger: Logger;
  readonly #running = new Set<Promise<boolean>>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Resolves to whether the work succeeded. */
  add({ metadata }: KService, work: Promise<void>): Promise<boolean> {
    const succeeded = work
      .then(() => true)
      .catch((error) => {
        this.#logger.warn({ kservice: metadata.name, error: messageOf(error) }, "cannot update an app's history");
        return false;
      })
      .finally(() => this.#running.delete(succeeded));
    this.#running.add(succeeded);
    return succeeded;
  }

  async settled(): Promise<void> {
    await Promise.all(this.#running);
  }
}
