const REDRAW_MS = 100;

/** Turns a burst of calls into one, so that a fast stream does not redraw for every message. */
export function batched(action: () => void): () => void {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      action();
    }, REDRAW_MS);
  };
}
