/** How much of one Kubernetes collection's history a reader has seen. */
export interface Mark {
  /** The resource version that the reader's copy stands at. */
  version: bigint;
  /** The highest version on any object it has seen. */
  newest: bigint;
  /** How many objects it holds, or -1 if that is not known. */
  count: number;
}

/** One mark per watched collection, since versions compare only within a collection. */
export type Position = readonly Mark[];

/**
 * Whether a reader at `have` shows nothing older than one at `need`.
 *
 * Lists and bookmarks move a version on though the collection is quiet, so an equal copy can have a lower one.
 * It is equal if it has seen the other's newest object, and so missed no write, and is no larger, and so
 * missed no delete.
 */
export function covers(have: Position, need: Position): boolean {
  return need.every((needed, index) => {
    const held = have[index];
    if (!held) return needed.version === 0n;
    return held.version >= needed.version || (held.version >= needed.newest && held.count === needed.count);
  });
}

/** Each collection's later mark. It is `a` itself if `b` adds nothing. */
export function later(a: Position, b: Position): Position {
  if (b.every(({ version }, index) => version <= (a[index]?.version ?? -1n))) return a;
  const [longer, other] = a.length >= b.length ? [a, b] : [b, a];
  return longer.map((mark, index) => {
    const rival = other[index];
    return rival && rival.version > mark.version ? rival : mark;
  });
}

export function formatPosition(position: Position): string {
  return position.map(({ version, newest, count }) => `${version}:${newest}:${count}`).join(",");
}

export function parsePosition(text: string | null | undefined): Position {
  return Array.from((text ?? "").matchAll(/(\d+):(\d+):(-?\d+)/g), ([, version = "", newest = "", count]) => ({
    version: BigInt(version),
    newest: BigInt(newest),
    count: Number(count),
  }));
}
