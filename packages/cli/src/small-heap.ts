// Imported first, before other modules make the heap grow. On a large machine V8 would take its young generation
// to 128 MB, and let the old one reach four times what is alive. It reads these flags each time it grows.
import { PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

/** The young generation doubles until a half of it has passed this, and so takes 16 MB. */
const ENOUGH_YOUNG_BYTES = 6 * 1024 * 1024;

let growth = 0;

function setYoungGrowth(factor: number): void {
  if (factor !== growth) setFlagsFromString(`--semi-space-growth-factor=${factor}`);
  growth = factor;
}

// Its limit can be set only on Node.js's command line. Stopping its growth for good would not do: V8 shrinks it to
// 1 MB in a quiet moment, and a busy process would from then on do little but collect.
setYoungGrowth(1);
new PerformanceObserver(() => {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  setYoungGrowth(young && young.space_used_size + young.space_available_size < ENOUGH_YOUNG_BYTES ? 2 : 1);
}).observe({ type: "gc" });

setFlagsFromString("--heap-growing-percent=40");
// Without this one, so tight a limit makes a run of large answers start a full collection a dozen times a second.
setFlagsFromString("--external-memory-accounted-in-global-limit");
