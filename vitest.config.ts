import { defineConfig } from "vitest/config";

const servers = { testTimeout: 60_000, hookTimeout: 120_000 };
const alone = { testTimeout: 180_000, hookTimeout: 600_000, fileParallelism: false };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["packages/*/src/**/*.test.ts"], testTimeout: 30_000 } },
      { test: { name: "local", include: ["test/{local,released}/**/*.test.ts"], ...servers } },
      { test: { name: "cluster", include: ["test/cluster/**/*.test.ts"], ...alone } },
      { test: { name: "sdk", include: ["test/sdk/**/*.test.ts"], ...alone } },
      { test: { name: "console", include: ["test/console/**/*.test.ts"], ...alone } },
      { test: { name: "package", include: ["test/package/**/*.test.ts"], ...alone } },
      { test: { name: "remote", include: ["test/conformance/remote.test.ts"], ...alone } },
    ],
  },
});
