// Imported first, before other modules make the heap grow. On a large machine V8 would take its young generation
// to 128 MB, and let the old one reach four times what is alive. It reads these flags each time it grows.
import { setFlagsFromString } from "node:v8";

setFlagsFromString("--semi-space-growth-factor=1");
setFlagsFromString("--heap-growing-percent=40");
// Without this one, so tight a limit makes a run of large answers start a full collection a dozen times a second.
setFlagsFromString("--external-memory-accounted-in-global-limit");
