import { setImmediate as nextTurn } from "node:timers/promises";
import { createLogger } from "@flyte-apps/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { WorkQueue } from "./work-queue.ts";

function queueOf(work, options?) {
  const queue = new WorkQueue(work, createLogger("silent"), options);
  onTestFinished(() => queue.close());
  return queue;
}

test("no more keys run at once than allowed, and a key added during its run runs once more", async () => {
  const started: string[] = [];
  const gate = Promise.withResolvers();
  const queue = queueOf((key) => started.push(key) && gate.promise, { concurrency: 2 });
  for (const key of "abc") queue.add(key);
  await nextTurn();
  queue.add("a");
  queue.add("a");
  await nextTurn();
  expect(started).toEqual(["a", "b"]);
  gate.resolve();
  await vi.waitFor(() => expect(started).toEqual(["a", "b", "c", "a"]));
});

test("work that fails is done again", async () => {
  const work = vi.fn().mockRejectedValueOnce(new Error("down"));
  queueOf(work).add("a");
  await vi.waitFor(() => expect(work).toHaveBeenCalledTimes(2), { timeout: 10_000 });
});
