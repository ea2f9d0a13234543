import { isDeepStrictEqual } from "node:util";
import type { Fate } from "../stored/fate-notes.ts";
import { type Content, sameContent } from "../stored/stored-app.ts";

interface Candidate {
  app: Content;
  fate?: Fate;
}

/**
 * Where a rollback goes if it names no version. `versions` starts with the current one. A rollback makes a new version
 * of an old one, so what it left is known by its content. That keeps it from swinging between two bad versions.
 */
export function rollbackTarget<T extends Candidate>(versions: T[]): T | undefined {
  const rejected: T[] = [];
  let untried: T | undefined;
  for (const [at, version] of versions.entries()) {
    const { outcome = "served", rolledBack } = version.fate ?? {};
    if (at === 0 || rolledBack) rejected.push(version);
    else if (outcome === "failed" || rejected.some((other) => runsTheSame(other, version))) continue;
    else if (outcome === "served") return version;
    else untried ??= version;
  }
  return untried;
}

function runsTheSame(a: Candidate, b: Candidate): boolean {
  const [ours, theirs] = [a.fate?.digests, b.fate?.digests];
  return (!ours || !theirs || isDeepStrictEqual(ours, theirs)) && sameContent(a.app, b.app);
}
