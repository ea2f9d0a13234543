import { afterAll, vi } from "vitest";

// Files share a process, so none may leave its clock or its spies to the next.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
