import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

const servers = { testTimeout: 60_000, hookTimeout: 120_000 };
// Loading the packages anew for each file would take longer than most files' tests.
const quick = { isolate: false, setupFiles: ["test/support/reset-globals.ts"] };
const alone = { testTimeout: 180_000, hookTimeout: 600_000, fileParallelism: false };

// Tests start the command hundreds of times, and most of each start is spent compiling it.
process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, ".cache/compiled");

export default defineConfig({
  test: {
    // Most tests wait for a server or a timer, so more of them can run than there are cores.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    projects: [
      { test: { name: "unit", include: ["packages/*/src/**/*.test.ts"], testTimeout: 30_000, ...quick } },
      { test: { name: "local", include: ["test/{local,released}/**/*.test.ts"], ...servers, ...quick } },
      { test: { name: "cluster", include: ["test/cluster/**/*.test.ts"], ...alone } },
      { test: { name: "sdk", include: ["test/sdk/**/*.test.ts"], ...alone } },
      { test: { name: "console", include: ["test/console/**/*.test.ts"], ...alone } },
      { test: { name: "gate", include: ["test/gate/**/*.test.ts"], ...alone } },
      { test: { name: "package", include: ["test/package/**/*.test.ts"], ...alone } },
      { test: { name: "remote", include: ["test/conformance/remote.test.ts"], ...alone } },
      { test: { name: "isolation", include: ["test/isolation/remote.test.ts"], ...alone } },
    ],
  },
});
