import { execFileSync } from "node:child_process";
import { setImmediate as nextLoop } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../http/listener.ts";
import { CallerQueues } from "./caller-queues.ts";

test.for([
  [0, 2],
  [50, 52],
  [60_000, 202],
])("after work of %i ms, the same caller's next begins %i loops later", async ([workMs, loopsBetween]) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const queues = new CallerQueues(1, "calls");
  let loops = 0;
  const work = () => {
    vi.advanceTimersByTime(workMs);
    return loops;
  };
  const both = Promise.all([1, 2].map(() => queues.run("caller", new AbortController().signal, work)));
  for (; loops < 210; loops++) await nextLoop();
  const [first, second] = await both;
  expect(second - first).toBe(loopsBetween);
});

test("a caller behind another's flood in the kernel's queue is served before most of it", async () => {
  const queues = new CallerQueues(4, "calls");
  const served = [];
  const listener = await listen({
    port: 0,
    host: "127.0.0.1",
    keepAliveTimeout: 1000,
    logger: console,
    onRequest: ({ url }) => void queues.run(url, new AbortController().signal, () => served.push(url)),
  });
  onTestFinished(() => listener.close(0));
  // This process accepts nothing until the other has sent all.
  const send = `for (const path of [...Array(100).fill("/greedy"), "/modest"]) {
    const socket = net.connect(${listener.port}, "127.0.0.1").unref();
    await new Promise((sent) => socket.write("GET " + path + " HTTP/1.1\\r\\nhost: a\\r\\n\\r\\n", sent));
  }`;
  execFileSync(process.execPath, ["--input-type=module", "--eval", `import net from "node:net"; ${send}`]);
  await vi.waitFor(() => expect(served).toHaveLength(101), 10_000);
  expect(served.indexOf("/modest")).toBeLessThan(10);
});
