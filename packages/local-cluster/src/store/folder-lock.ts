import { chmodSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { SetupError } from "@flyte-apps/shared";

const SQLITE_BUSY = 5;

/**
 * Takes the folder and returns the function that gives it back. SQLite is Node's only way to a lock of the
 * operating system, which cannot go stale as a pid file does.
 */
export function lockFolder(folder: string): () => void {
  const file = join(folder, "lock");
  const database = new DatabaseSync(file, { open: false });
  try {
    database.open();
    database.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    chmodSync(file, 0o600);
  } catch (cause) {
    if (database.isOpen) database.close();
    if ((cause as { errcode?: number }).errcode !== SQLITE_BUSY) {
      throw new SetupError(`Cannot lock ${file}: ${(cause as Error).message}`, { cause });
    }
    throw new SetupError(
      `The state folder ${folder} is in use by another flyte-apps dev. Stop it or pass another --state-dir.`,
    );
  }
  return () => database.close();
}
