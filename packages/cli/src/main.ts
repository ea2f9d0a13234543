#!/usr/bin/env node
import "./small-heap.ts";

// A static import would be loaded before that one runs.
const { createProgram } = await import("./program.ts");
const { runProgram } = await import("./run-program.ts");
await runProgram(createProgram());
