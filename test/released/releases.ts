import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Each folder here is what one release stored and offered, named by its commit. Its files never change. */
export const RELEASES = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => {
    const path = (file: string) => join(import.meta.dirname, name, file);
    return { name, path, read: (file: string) => JSON.parse(readFileSync(path(file), "utf8")) };
  });
