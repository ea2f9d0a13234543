import { isDeepStrictEqual } from "node:util";
import type { Fate } from "../stored/fate-notes.ts";
import { type Content, sameContent } from "../stored/stored-app.ts";

interface KeptVersion {
  app: Content;
  fate?: Fate;
}

/**
 * Where a rollback goes if it names no version. `versions` starts with the current one. A rollback makes a new version
 * of an old one, so what it left is known by its content. That keeps it from swinging between two bad versions.
 */
export function rollbackTarget<T extends KeptVersion>(versions: T[]): T | undefined {
  const rejected: T[] = [];
  let untried: T | undefined;
  for (const [at, version] of versions.entries()) {
    const { outcome = "served", rolledBack } = version.fate ?? {};
    if (at === 0 || rolledBack) rejected.push(version);
    else if (outcome === "failed" || rejected.some((other) => runsTheSame(other, version))) continue;
    else if (outcome === "served") return version;
    else untried ??= version;
  }
  // A version that never ran may have been held, so it is not guessed at where the app has ever served.
  return versions.some(({ fate }) => fate?.outcome === "served") ? undefined : untried;
}

function runsTheSame(a: KeptVersion, b: KeptVersion): boolean {
  const [ours, theirs] = [a.fate?.digests, b.fate?.digests];
  return (!ours || !theirs || isDeepStrictEqual(ours, theirs)) && sameContent(a.app, b.app);
}
