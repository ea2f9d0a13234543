import { setImmediate as nextLoop } from "node:timers/promises";

/** A steady stream of new connections must not hold work up for ever. */
const MAX_LOOPS = 250;
let accepted = 0;

export function noteArrival(): void {
  accepted++;
}

/**
 * Resolves after a loop in which no connection arrived. Node.js accepts one in each loop, so if each brought slow work,
 * a flood would stay in the kernel's queue, which is not fair to callers, with every new caller behind it.
 */
export async function afterArrivals(): Promise<void> {
  await nextLoop();
  for (let loops = 0, seen = -1; seen !== accepted && loops < MAX_LOOPS; loops++) {
    seen = accepted;
    await nextLoop();
  }
}
