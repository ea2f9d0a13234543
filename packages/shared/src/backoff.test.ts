import { expect, test } from "vitest";
import { Backoff } from "./backoff.ts";

test("pauses double up to the limit, and start over after a reset", () => {
  const backoff = new Backoff({ firstMs: 100, maxMs: 500 });
  expect(Array.from({ length: 5 }, () => backoff.next())).toEqual([100, 200, 400, 500, 500]);
  backoff.reset();
  expect(backoff.next()).toBe(100);
});

test("jitter takes off at most half, also after thousands of failures", () => {
  const backoff = new Backoff({ firstMs: 100, maxMs: 100, jitter: true });
  const pauses = Array.from({ length: 2000 }, () => backoff.next());
  expect(pauses.filter((ms) => !(ms >= 50 && ms <= 100))).toEqual([]);
  expect(new Set(pauses).size).toBeGreaterThan(1);
});

test("an abort ends the wait without an error", async () => {
  const abort = new AbortController();
  const waiting = new Backoff({ firstMs: 3_600_000, maxMs: 3_600_000 }).wait(abort.signal);
  abort.abort();
  await expect(waiting).resolves.toBeUndefined();
});
