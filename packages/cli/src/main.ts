#!/usr/bin/env node
import "./small-heap.ts";

// A static import would be loaded before that one runs.
await import("./all-commands.ts");
