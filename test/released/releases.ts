import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Each folder here is what one release stored and offered, named by its commit. Its files never change. */
export const RELEASES = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => {
    const path = (file: string) => join(import.meta.dirname, name, file);
    const read = (file: string) => JSON.parse(readFileSync(path(file), "utf8"));
    // An early release has no file for a feature that came later.
    return { name, path, read, readOr: (file: string, absent) => (existsSync(path(file)) ? read(file) : absent) };
  });
