const PER_TURN = 1;
const waiting: (() => void)[] = [];

/**
 * Resolves in a later turn of the event loop, a few callers at a time. One event for thousands of watchers
 * is thereby spread out, and unary calls are served in between.
 */
export function nextTurn(): Promise<void> {
  if (waiting.length === 0) setImmediate(release);
  return new Promise((resolve) => waiting.push(resolve));
}

function release(): void {
  for (const resume of waiting.splice(0, PER_TURN)) resume();
  if (waiting.length > 0) setImmediate(release);
}
